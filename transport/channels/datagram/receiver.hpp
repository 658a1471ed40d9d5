// Hands what a DatagramSender sends to the queue pairs that it names. Its connection locks it.
#pragma once

#include <functional>
#include <memory>

#include "trace/message_counts.hpp"
#include "transport/channels/stream_user.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/link/pool.hpp"

namespace iwarp::channels {

class DatagramReceiver final : public StreamUser {
 public:
  // Whether the peer of the connection may have sent a datagram from that GID.
  using SourceCheck = std::function<bool(const wire::Gid& source)>;

  DatagramReceiver(core::Device& device, SourceCheck may_be_source)
      : device_{device}, may_be_source_{std::move(may_be_source)} {}

  void bind(const trace::TraceId& trace_id, const progress::Waker& waker) override;
  void start(link::ByteStream& bytes, const Opening& opening) override;
  Report run(bool hung_up) override;
  bool detach(DetachMode detach_mode) override;

 private:
  enum class Stop : std::uint8_t { needs_bytes, needs_receive, malformed };
  Stop deliver_buffered();
  bool deliver(const wire::Datagram& datagram);

  core::Device& device_;
  SourceCheck may_be_source_;
  trace::TraceId trace_id_;
  progress::Waker waker_;
  link::ByteStream* bytes_ = nullptr;
  wire::Framing framing_;
  trace::MessageCounts counts_;
  link::BufferPool::Handle buffer_;  // held only while it has undelivered bytes
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<wire::Datagram> waiting_;  // in the buffer, before `begin_`
  bool has_noted_a_drop_ = false;
};

}  // namespace iwarp::channels
