// Sends datagrams to one process, each as an RDMAP Send on a connection of its own.
//
// UD may lose a datagram, but programs count on a fabric that seldom does. So a sender waits for a
// full stream, and drops only what has waited too long. Its lock is taken after a queue pair's.
#pragma once

#include <vector>

#include "trace/message_counts.hpp"
#include "transport/channels/datagram/sink.hpp"
#include "transport/channels/stream_user.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::channels {

class DatagramSender final : public Sink, public StreamUser {
 public:
  Result send(const wire::DatagramHeader& header, const core::ResolvedList& payload,
              const std::weak_ptr<core::Channel>& sender) override;
  bool is_closed();

  void bind(const trace::TraceId& trace_id, const progress::Waker& waker) override;
  void start(link::ByteStream& bytes, const Opening& opening) override;
  Report run(bool hung_up) override;
  bool detach(DetachMode detach_mode) override;

 private:
  bool has_closed() const { return closed_from_ && progress::now() >= *closed_from_; }
  void wake_senders();

  Mutex mutex_;
  trace::TraceId trace_id_;
  progress::Waker waker_;
  link::ByteStream* bytes_ = nullptr;
  wire::Framing framing_;
  trace::MessageCounts counts_;
  std::vector<std::weak_ptr<core::Channel>> senders_;  // that wait
  std::optional<progress::Time> patience_ends_;
  std::optional<progress::Time> closed_from_;  // once the connection has ended
};

}  // namespace iwarp::channels
