// Sends datagrams to one process, each as an RDMAP Send on a connection of its own. Within a
// host it also has a ring in shared memory.
//
// UD may lose a datagram, but programs count on a fabric that seldom does. So a sender waits for a
// full stream, and drops only what has waited too long. Its lock is taken after a queue pair's.
#pragma once

#include <vector>

#include "trace/message_counts.hpp"
#include "transport/channels/datagram/sink.hpp"
#include "transport/channels/shm/datagram_ring.hpp"
#include "transport/channels/shm/page_release.hpp"
#include "transport/channels/stream_user.hpp"
#include "transport/system/mutex.hpp"
#include "transport/wire/control.hpp"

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
  bool send_through_ring(const wire::DatagramHeader& header, const core::ResolvedList& payload);
  void send_on_stream(const wire::DatagramHeader& header, const core::ResolvedList& payload);
  void send_control(const wire::Control& control);
  void ask_for_memory();
  std::optional<progress::Time> look_for_memory();
  std::optional<progress::Time> release_idle_pages();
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
  std::uint32_t streamed_ = 0;

  bool may_ask_for_memory_ = false;
  std::optional<shm::MemoryReceiver> memory_receiver_;
  progress::Time asked_at_;
  std::optional<shm::DatagramWriter> ring_;
  shm::PageRelease page_release_;
  bool times_pages_ = false;
};

}  // namespace iwarp::channels
