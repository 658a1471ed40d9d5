// Moves a queue pair's requests, responses and acknowledgements through shared memory. A request's
// slot is taken only once it has been carried out, so the count of taken slots is both the
// acknowledgement and the flow control.
//
// It is lent to the channel of the connection, which keeps all that is rare: waking the peer,
// refusals and the end. Unless a call says otherwise, the queue pair's lock is held.
#pragma once

#include "trace/message_counts.hpp"
#include "transport/channels/shm/ring.hpp"
#include "transport/core/queue_pair.hpp"

namespace iwarp::channels::shm {

class Channel {
 public:
  // `end` is 0 at one and 1 at the other. `owner` is woken when a receive is posted.
  Channel(Layout& layout, std::size_t end, core::QueuePair& queue_pair, core::Channel& owner,
          trace::MessageCounts& counts);

  bool has_requests() const { return requester_.sent() < requester_.released(); }
  // Sends them, as far as there is room.
  void send_requests();
  // Acknowledgements and responses.
  void take_answers();
  // True if any was carried out. The peer hears of the last only after acknowledge(), or with the
  // next request.
  bool take_requests();
  bool owes_acknowledgement() const { return acknowledged_ != requests_in_.taken(); }
  void acknowledge();

  // Nothing more is done once one of these has happened.
  struct Refusal {
    core::Verdict verdict;
    Operation operation;
  };
  const std::optional<Refusal>& refusal() const { return refusal_; }
  bool is_malformed() const { return is_malformed_; }

  bool waits_for_receive() const { return waits_for_receive_; }
  std::uint32_t requests_taken() const { return requests_in_.taken(); }
  bool last_was_write() const { return last_was_write_; }
  // The peer may be polling for the completion of the last.
  bool is_awaited() const {
    return last_was_signaled_ && load(peers_.is_awake, std::memory_order_relaxed) != 0;
  }

  // Whether the peer has changed anything since it was last looked at. Needs no lock.
  bool has_work() const;
  // The peer is to ring for its next change, or need not. After the first, look once more.
  void fall_asleep();
  void wake_up() { store(own_.is_awake, 1, std::memory_order_relaxed); }
  // True once for each time that the peer has fallen asleep, if there is news for it. Without the
  // fence, which waits for all that was written, it may miss a peer that is just falling asleep.
  bool must_ring(bool with_fence);
  // must_ring() has yet to be called with the fence. Needs no lock.
  bool owes_fence() const { return has_news_for_peer_.load(std::memory_order_relaxed); }

  // Changes whenever anything is written, and is 0 while that would release next to nothing.
  std::uint64_t usage() const;
  // False if the peer has yet to take something.
  bool release_pages();

 private:
  bool may_go_on() const { return !refusal_ && !is_malformed_ && !context_.failure; }
  bool send_part(std::uint64_t position, core::PostedSend& posted);
  void publish(RingWriter& ring, const Header& header);
  void note_acknowledgement(std::uint32_t count);
  void take_responses();
  // Empty if it must wait for room.
  std::optional<core::Verdict> carry_out(const Header& header, Bytes payload);
  std::optional<core::Verdict> carry_out_part(const Header& first, Bytes payload);
  std::optional<core::Verdict> answer_read(const Header& header);
  std::optional<core::Verdict> answer_atomic(const Header& header, Bytes payload);

  core::Context& context_;
  core::Requester& requester_;
  core::Responder& responder_;
  core::Channel& owner_;
  trace::MessageCounts& counts_;
  Counters& own_;
  Counters& peers_;
  RingReader requests_in_;
  RingReader responses_in_;

  // These five are also read without the lock.
  std::atomic<std::uint32_t> seen_requests_taken_{0};
  std::atomic<std::uint32_t> seen_responses_taken_{0};
  std::atomic<std::uint32_t> responses_due_{0};
  std::atomic<bool> has_news_for_peer_{false};
  std::atomic<bool> is_held_up_{false};  // the next request waits for a receive or for room

  std::uint64_t delivered_ = 0;
  std::uint32_t acknowledged_ = 0;
  // How far each message that has begun has come.
  std::uint32_t request_out_offset_ = 0;
  std::uint32_t request_in_offset_ = 0;
  std::uint32_t response_out_offset_ = 0;
  std::uint32_t response_in_offset_ = 0;
  Header request_in_;                // its first part
  std::uint64_t bytes_written_ = 0;  // a payload outside its slot counts as a page
  bool waits_for_receive_ = false;
  bool last_was_write_ = false;
  bool last_was_signaled_ = false;
  bool is_malformed_ = false;
  std::optional<Refusal> refusal_;

  RingWriter requests_out_;
  RingWriter responses_out_;
};

}  // namespace iwarp::channels::shm
