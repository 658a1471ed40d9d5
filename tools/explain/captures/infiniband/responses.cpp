#include "tools/explain/captures/infiniband/responses.hpp"

#include <algorithm>

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::uint8_t kSequenceError = 0;
constexpr std::uint8_t kLastFatalCode = 3;

void count_nak(std::optional<Naks>& naks, const Packet& packet) {
  if (!naks || naks->psn != packet.psn) naks = Naks{.psn = packet.psn, .first = packet.time};
  naks->code = packet.code;
  naks->last = packet.time;
  ++naks->count;
}

}  // namespace

// A responder's count of messages never goes back, and its PSN moves far only with that count.
bool Responses::continues_with(const Packet& packet) const {
  constexpr std::int64_t far = 1 << 20;
  if (empty()) return true;
  const std::int64_t advance = psn_distance(acknowledged_, packet.psn);
  if (!msn_ || !packet.msn) return std::abs(advance) < far;
  const std::int64_t messages = psn_distance(*msn_, *packet.msn);
  return messages > 0 ? advance > -far : messages == 0 && std::abs(advance) < far;
}

void Responses::add(const Packet& packet) {
  using Syndrome = Packet::Syndrome;
  const bool is_nak = packet.syndrome == Syndrome::nak || packet.syndrome == Syndrome::rnr_nak;
  confirm(is_nak ? psn_of(std::int64_t{packet.psn} - 1) : packet.psn, packet.time);
  if (packet.kind == Packet::Kind::read_response) {
    add_read_response(packet);
  } else if (is_nak) {
    add_nak(packet);
  } else {
    const bool is_ack = packet.syndrome == Syndrome::ack;
    is_cut_off_ |= !is_ack;
    ++steps_.extend(is_ack ? Step::Kind::ack : Step::Kind::cut_off, packet).count;
  }
  if (packet.msn) msn_ = packet.msn;
  last_time_ = packet.time;
  ++packets_;
}

void Responses::confirm(std::uint32_t psn, Timestamp time) {
  if (!empty() && psn_distance(acknowledged_, psn) <= 0) return;
  acknowledged_ = psn;
  acknowledged_at_ = time;
  not_ready_.reset();
  out_of_sequence_.reset();
}

void Responses::add_read_response(const Packet& packet) {
  largest_ = std::max(largest_, packet.size);
  has_full_packet_ |= !packet.ends_message;
  if (!read_psns_.insert(packet.psn)) {
    ++retransmitted_;
    ++steps_.extend(Step::Kind::sent_again, packet).count;
    return;
  }
  Step& step = steps_.extend(Step::Kind::read_response, packet);
  if (!packet.ends_message) return;
  ++step.count;
  ++read_responses_;
}

void Responses::add_nak(const Packet& packet) {
  const bool is_rnr = packet.syndrome == Packet::Syndrome::rnr_nak;
  ++steps_.extend(is_rnr ? Step::Kind::rnr_nak : Step::Kind::nak, packet).count;
  const bool is_current = psn_distance(acknowledged_, packet.psn) > 0;
  if (is_rnr) {
    ++rnr_naks_;
    if (is_current) count_nak(not_ready_, packet);
  } else if (packet.code != kSequenceError) {
    if (!refusal_ && packet.code <= kLastFatalCode) count_nak(refusal_, packet);
  } else if (!not_ready_) {  // what follows a Send that must wait is out of sequence, but not lost
    ++sequence_naks_;
    if (is_current) count_nak(out_of_sequence_, packet);
  }
}

void Responses::add_to(SendQueueFacts& facts) const {
  if (empty()) return;
  facts.acknowledged = acknowledged_;
  facts.messages.read_response = read_responses_;
  facts.retransmitted += retransmitted_;
  facts.sequence_naks = sequence_naks_;
  facts.rnr_naks = rnr_naks_;
}

}  // namespace iwarp::tools::captures::ib
