// The messages to one peer, from when they are queued until they are acknowledged.
//
// A message is numbered when it leaves, not when it is queued. One for a congested port can then be
// held back while later ones pass it, which keeps a stalled port from costing the peer memory. It
// does not count against its send buffer meanwhile, so its socket can go on to other ports.
#pragma once

#include <deque>
#include <optional>

#include "transport/rds/protocol/host.hpp"

namespace iwarp::rds {

class Outbox {
 public:
  struct Message {
    Port* owner = nullptr;  // none for the answer to a ping, and once it is cancelled
    std::uint16_t source_port = 0;
    std::uint16_t destination_port = 0;
    bool retransmitted = false;
    std::uint64_t sequence = 0;
    Payload payload;
  };

  void push(Port& owner, std::uint16_t to, Payload payload);
  // False if too many such answers are waiting.
  bool push_pong(std::uint16_t to);

  // The message whose fragments are leaving: the one that was begun, or else the next, if any.
  const Message* leaving();
  bool is_within_a_message() const { return leaving_.has_value(); }
  // Its last fragment has left.
  void finish();
  // Up to last_sent().
  void acknowledge(std::uint64_t sequence);

  // On a new connection, after the peer has said what it has: all else is sent again, from the
  // number after the last that was acknowledged. Returns how many had left before.
  std::size_t rewind();
  // For a peer that has lost its memory. Returns how many messages are in doubt.
  std::size_t start_over(const Address& peer);
  // Of the owner's messages, those to one port or all. Returns how many.
  std::size_t cancel(const Port& owner, std::optional<std::uint16_t> to);
  // Makes the messages of `owner` orphans, which no socket waits for. They keep their source port.
  void orphan(const Port& owner);
  std::size_t cancel_orphans() { return cancel(orphans_, std::nullopt); }

  void set_congestion(Bytes map);
  void forget_congestion();
  // While set, what is held back leaves too, after all else.
  void use_overdraft(bool uses) { uses_overdraft_ = uses; }
  const CongestionMap& congestion() const { return congestion_; }

  std::uint64_t last_sent() const { return last_sent_; }
  std::uint64_t last_acknowledged() const { return last_acknowledged_; }
  bool has_unsent() const { return !unsent_.empty(); }
  // Answers to pings do not count.
  bool has_messages() const { return owned_ != 0; }
  std::size_t message_count() const { return owned_; }
  bool has_orphans() const { return orphans_.unacknowledged != 0; }

  void describe(const Address& peer, Snapshot& snapshot) const;

 private:
  static constexpr std::size_t kMostPongs = 1024;

  void sort_by_congestion();
  void release_held();
  void change_messages_of(const Port& owner, const std::function<void(Message&)>& change);
  void own(Message& message, Port& owner);
  void detach_in_child(Message& message);
  void settle(Message& message);

  std::deque<Message> unacknowledged_;
  std::optional<Message> leaving_;
  std::deque<Message> unsent_;
  std::deque<Message> held_;

  Port orphans_;  // their owner
  CongestionMap congestion_;
  bool uses_overdraft_ = false;
  std::uint64_t last_sent_ = 0;
  std::uint64_t last_acknowledged_ = 0;
  std::size_t owned_ = 0;
  std::size_t pongs_ = 0;
};

}  // namespace iwarp::rds
