// Hands what a DatagramSender sends to the queue pairs that it names. Its lock is taken after its
// connection's, and before a queue pair's.
#pragma once

#include <functional>
#include <memory>

#include "trace/message_counts.hpp"
#include "transport/channels/shm/datagram_ring.hpp"
#include "transport/channels/stream_user.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/link/pool.hpp"
#include "transport/system/mutex.hpp"
#include "transport/wire/control.hpp"

namespace iwarp::channels {

class DatagramReceiver final : public StreamUser,
                               public progress::Pollable,
                               public std::enable_shared_from_this<DatagramReceiver> {
 public:
  // Whether the peer of the connection may have sent a datagram from that GID.
  using SourceCheck = std::function<bool(const wire::Gid& source)>;

  DatagramReceiver(core::Device& device, SourceCheck may_be_source)
      : device_{device}, may_be_source_{std::move(may_be_source)} {}

  void bind(const trace::TraceId& trace_id, const progress::Waker& waker) override;
  void start(link::ByteStream& bytes, const Opening& opening) override;
  Report run(bool hung_up) override;
  bool detach(DetachMode detach_mode) override;

  bool poll() override;
  void stop_polling() override;

 private:
  enum class Stop : std::uint8_t { needs_bytes, needs_turn, needs_receive, malformed };
  Stop deliver_buffered();
  Stop parse_next();
  bool take(const wire::Control& control);
  void send_memory(std::uint64_t token);
  bool ring_has_next() const;
  Stop deliver_from_ring();
  bool poll_or_sleep(bool was_busy);
  bool deliver(const wire::Datagram& datagram);

  core::Device& device_;
  SourceCheck may_be_source_;
  Mutex mutex_;
  trace::TraceId trace_id_;
  progress::Waker waker_;
  link::ByteStream* bytes_ = nullptr;
  wire::Framing framing_;
  trace::MessageCounts counts_;
  link::BufferPool::Handle buffer_;  // held only while it has undelivered bytes
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<wire::Datagram> waiting_;  // in the buffer, before `begin_`
  std::uint32_t streamed_ = 0;             // of the stream's, those that have been delivered
  bool has_noted_a_drop_ = false;

  bool allows_memory_ = false;
  bool has_been_asked_ = false;
  std::optional<std::uint64_t> socket_name_;
  std::optional<shm::DatagramReader> ring_;
  bool is_polled_ = false;
  bool is_held_up_ = false;  // only run() goes on
};

}  // namespace iwarp::channels
