// Which frame a session sends next.
#include <utility>

#include "transport/rds/protocol/session.hpp"

#include "cm/copy_bytes.hpp"

namespace iwarp::rds {
namespace {

constexpr std::uint64_t kMessagesPerDemand = 8;

// Advances `sent`, which is 0 again after the last fragment.
Bytes next_fragment(Bytes whole, std::size_t& sent) {
  const Bytes fragment = whole.subspan(sent, std::min(whole.size() - sent, kFragmentSize));
  sent += fragment.size();
  if (sent == whole.size()) sent = 0;
  return fragment;
}

}  // namespace

void Session::send(Port& from, std::uint16_t to, Bytes message) {
  outbox_.push(from, to, host_.pool.copy(message));
}

std::size_t Session::cancel(const Port& from, std::optional<std::uint16_t> to) {
  const std::size_t count = outbox_.cancel(from, to);
  host_.counters.send_cancelled += count;
  return count;
}

std::size_t Session::cancel_orphans() {
  const std::size_t count = outbox_.cancel_orphans();
  host_.counters.send_cancelled += count;
  return count;
}

void Session::acknowledge_now() {
  if (owes_ack()) link_->must_ack = true;
}

void Session::probe() {
  if (is_up()) link_->must_probe = true;
}

void Session::say_goodbye() {
  if (is_up()) link_->must_say_goodbye = true;
}

std::size_t Session::emit(MutableBytes frame) {
  if (!is_up() || link_->has_said_goodbye) return 0;
  Counters& counters = host_.counters;
  if (!link_->credits.allow_a_frame()) {
    if (has_unsent()) ++counters.ib_tx_throttle;
    return 0;
  }
  std::optional<Frame> next = next_frame();
  if (!next) return 0;

  Header& header = next->header;
  header.ack = link_->last_ack_sent = last_received_;
  header.credits = link_->credits.spend();
  if (header.credits != 0) ++counters.ib_tx_credit_updates;
  if (std::exchange(link_->must_ack, false) && !header.is_bare()) {
    ++counters.ib_ack_send_piggybacked;
  }
  header.emit(frame);
  copy_bytes(next->fragment, frame.subspan(kHeaderSize));
  if (next->ends_message) outbox_.finish();
  return kHeaderSize + next->fragment.size();
}

std::optional<Session::Frame> Session::next_frame() {
  if (link_->must_say_goodbye) return bare_frame();
  const bool map_is_stale = link_->map_version_sent != host_.map_version();
  if (map_is_stale && !outbox_.is_within_a_message()) return map_frame();
  if (const Outbox::Message* message = link_->has_their_map ? outbox_.leaving() : nullptr) {
    return message_frame(*message);
  }
  return bare_frame();
}

Session::Frame Session::map_frame() {
  static_assert(CongestionMap::kSize <= kFragmentSize);
  link_->map_version_sent = host_.map_version();
  ++host_.counters.cong_update_queued;
  return {{.length = CongestionMap::kSize, .congestion_map = true}, host_.map().bytes()};
}

Session::Frame Session::message_frame(const Outbox::Message& message) {
  Frame frame{{.sequence = message.sequence,
               .length = static_cast<std::uint32_t>(message.payload.size()),
               .source_port = message.source_port,
               .destination_port = message.destination_port,
               .retransmitted = message.retransmitted},
              next_fragment(message.payload.bytes(), link_->sent_of_message)};
  frame.ends_message = link_->sent_of_message == 0;
  if (!frame.ends_message) return frame;

  if (message.retransmitted) ++host_.counters.send_retransmitted;
  if (should_demand_ack(message)) {
    frame.header.ack_required = true;
    link_->last_demand = message.sequence;
    ++host_.counters.send_ack_required;
  }
  return frame;
}

// An ack that cannot ride on a message costs both sides a Send, so one demand at a time will do.
bool Session::should_demand_ack(const Outbox::Message& message) const {
  if (message.retransmitted || (wants_ack_ && !outbox_.has_unsent())) return true;
  if (link_->last_demand > outbox_.last_acknowledged()) return false;
  return message.sequence - outbox_.last_acknowledged() >= kMessagesPerDemand ||
         (message.owner != nullptr && message.owner->is_half_full());
}

std::optional<Session::Frame> Session::bare_frame() {
  Link& link = *link_;
  bool demands = std::exchange(link.must_probe, false);
  if (!has_unsent() && std::exchange(wants_ack_, false)) {
    demands |= outbox_.last_sent() > std::max(link.last_demand, outbox_.last_acknowledged());
  }
  if (!demands && !link.must_ack && !link.must_say_goodbye && !link.credits.should_be_granted()) {
    return std::nullopt;
  }
  if (demands) link.last_demand = outbox_.last_sent();
  link.has_said_goodbye = link.must_say_goodbye;
  ++host_.counters.ib_ack_sent;
  return Frame{{.ack_required = demands, .closing = link.must_say_goodbye}};
}

}  // namespace iwarp::rds
