// What a session does with the frames that arrive.
#include <utility>

#include "transport/rds/protocol/session.hpp"

#include "cm/copy_bytes.hpp"

namespace iwarp::rds {

Session::Verdict Session::receive(Bytes frame) { return counted(take_frame(frame)); }

Session::Verdict Session::counted(Verdict verdict) {
  if (!verdict) return verdict;
  Counters& counters = host_.counters;
  switch (*verdict) {
    case Violation::bad_version: ++counters.conn_bad_version; break;
    case Violation::bad_checksum: ++counters.recv_drop_bad_checksum; break;
    case Violation::bad_length: ++counters.recv_drop_bad_length; break;
    case Violation::overdraft: ++counters.recv_drop_overdraft; break;
    default: ++counters.recv_drop_bad_header;
  }
  return verdict;
}

Session::Verdict Session::take_frame(Bytes frame) {
  if (!link_) return Violation::early_frame;
  if (frame.size() < kHeaderSize) return Violation::bad_length;
  if (!Header::has_good_checksum(frame)) return Violation::bad_checksum;
  const Header header = Header::parse(frame);
  const Bytes fragment = frame.subspan(kHeaderSize);

  if (!is_up()) {
    if (const Verdict verdict = resume(link_->theirs.incarnation, header.ack)) return verdict;
  }
  if (const Verdict verdict = take_ack_and_credits(header)) return verdict;
  if (header.congestion_map) return take_map(header, fragment);
  if (!header.is_bare()) return take_fragment(header, fragment);

  // One of these may come between two fragments.
  if (!fragment.empty()) return Violation::bad_length;
  ++host_.counters.ib_ack_received;
  link_->must_ack |= header.ack_required;
  link_->has_heard_goodbye |= header.closing;
  return std::nullopt;
}

Session::Verdict Session::take_ack_and_credits(const Header& header) {
  if (header.ack > outbox_.last_sent()) return Violation::bad_ack;
  if (!link_->credits.earn(header.credits)) return Violation::bad_credits;
  if (header.credits != 0) ++host_.counters.ib_rx_credit_updates;
  if (header.ack > outbox_.last_acknowledged()) {
    link_->has_progressed = true;
    outbox_.acknowledge(header.ack);
  }
  return std::nullopt;
}

Session::Verdict Session::take_map(const Header& header, Bytes map) {
  if (link_->arrival) return Violation::changed_header;
  if (header.sequence != 0) return Violation::bad_sequence;
  if (header.length != CongestionMap::kSize || map.size() != CongestionMap::kSize) {
    return Violation::bad_length;
  }
  ++host_.counters.cong_update_received;
  outbox_.set_congestion(map);
  link_->has_their_map = true;
  return std::nullopt;
}

Session::Verdict Session::take_fragment(const Header& header, Bytes fragment) {
  std::optional<Arrival>& arrival = link_->arrival;
  if (!arrival) {
    if (header.length > kMaxMessageSize) return Violation::bad_length;
    if (header.sequence == 0) return Violation::bad_sequence;
    arrival.emplace(Arrival{header, host_.pool.take(header.length)});
  } else if (!header.is_of_same_message(arrival->header)) {
    return Violation::changed_header;
  }

  const MutableBytes missing = arrival->payload.bytes().subspan(arrival->size);
  if (fragment.size() != std::min(missing.size(), kFragmentSize)) return Violation::bad_length;
  copy_bytes(fragment, missing);
  arrival->size += fragment.size();
  if (arrival->size < header.length) return std::nullopt;

  Payload whole = std::move(arrival->payload);
  arrival.reset();
  return take_message(header, std::move(whole));
}

// Linux drops a duplicate only if it is flagged as retransmitted, because it cannot tell that a
// peer has restarted. We can.
Session::Verdict Session::take_message(const Header& header, Payload payload) {
  if (link_->has_said_goodbye) return std::nullopt;  // its ack was final
  Counters& counters = host_.counters;
  if (header.ack_required) {
    ++counters.recv_ack_required;
    link_->must_ack = true;
  }
  if (header.sequence <= last_received_) {
    ++counters.recv_drop_old_seq;
    return std::nullopt;
  }
  if (header.destination_port == kPingPort) {
    ++counters.recv_ping;
    const bool is_answered =
        header.source_port != kPingPort && outbox_.push_pong(header.source_port);
    ++(is_answered ? counters.send_pong : counters.recv_drop_ping);
  } else if (!host_.deliver(header.destination_port,
                            {{peer_, header.source_port}, header.sequence, std::move(payload)})) {
    // Nothing is lost. On the next connection the sender has our map first, and holds this back.
    return Violation::overdraft;
  }
  last_received_ = header.sequence;
  link_->has_progressed = true;
  return std::nullopt;
}

}  // namespace iwarp::rds
