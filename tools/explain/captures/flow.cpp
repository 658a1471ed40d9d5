#include "tools/explain/captures/flow.hpp"

#include <algorithm>

namespace iwarp::tools::captures {
namespace {

// Copies of one packet are closer together than this, and retransmitted SYNs further apart.
constexpr std::chrono::milliseconds kLongestEcho{200};

}  // namespace

Flow::Flow(const Packet& first, ReassemblyBudget& budget)
    : first_{first.source, second_, budget},
      second_{first.destination, first_, budget},
      first_seen_{first.time},
      last_seen_{first.time} {}

bool Flow::owns(const Packet& packet) const {
  if (!packet.segment.syn) return true;
  const bool is_over =
      first_.has_reset() || second_.has_reset() || (first_.has_closed() && second_.has_closed());
  if (is_over && packet.time - last_seen_ > kLongestEcho) return false;
  const Side& sender = packet.source == first_.address() ? first_ : second_;
  return sender.may_begin_with(packet.segment.sequence);
}

void Flow::add(const Packet& packet) {
  const bool from_first = packet.source == first_.address();
  if (packet.segment.syn && opener_ == nullptr) {
    opener_ = from_first != packet.segment.acknowledgement.has_value() ? &first_ : &second_;
  }
  if (unreachable_ && unreachable_->destination == packet.source) unreachable_.reset();
  last_seen_ = std::max(last_seen_, packet.time);
  (from_first ? first_ : second_).add(packet);
}

void Flow::add(const Unreachable& message) {
  if (!unreachable_) unreachable_ = message;
}

void Flow::finish() {
  first_.finish_stream();
  second_.finish_stream();
  first_.finish_events();
  second_.finish_events();
}

const Side* Flow::shown_initiator() const {
  if (opener_ != nullptr) return opener_;
  if (const auto key = first_.sent().opening.key()) {
    return key == cm::MpaFrame::Kind::request ? &first_ : &second_;
  }
  if (const auto key = second_.sent().opening.key()) {
    return key == cm::MpaFrame::Kind::request ? &second_ : &first_;
  }
  return nullptr;
}

const Side& Flow::side(Role role) const {
  const bool first_initiates = shows_roles() ? shown_initiator() == &first_
                                             : first_.address().port >= second_.address().port;
  return first_initiates == (role == Role::initiator) ? first_ : second_;
}

bool Flow::repeated_syn(Role role) const {
  const Sent& sent = sent_by(role);
  return sent.first_syn && sent.last_syn - *sent.first_syn > kLongestEcho;
}

bool Flow::was_turned_away() const {
  const Sent& initiator = sent_by(Role::initiator);
  const Sent& responder = sent_by(Role::responder);
  if (opener_ == nullptr || responder.bytes != 0) return false;
  const StreamEvent* its_fin = responder.find(StreamEvent::Kind::fin);
  const StreamEvent* own_fin = initiator.find(StreamEvent::Kind::fin);
  const bool closed_first =
      its_fin != nullptr && (own_fin == nullptr || its_fin->stamp.acknowledged < own_fin->end);
  const bool never_answered =
      repeated_syn(Role::initiator) && !responder.last_packet && !initiator.first_ack;
  return side(Role::responder).has_reset() || closed_first || never_answered || unreachable_;
}

}  // namespace iwarp::tools::captures
