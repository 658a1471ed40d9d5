#include "transport/channels/iwarp/placement.hpp"

namespace iwarp::channels {
namespace {

bool is_immediate(wire::Opcode opcode) {
  return opcode == wire::Opcode::immediate || opcode == wire::Opcode::immediate_solicited;
}

bool wants_response(wire::Opcode opcode) {
  return opcode == wire::Opcode::read_request || opcode == wire::Opcode::atomic_request;
}

}  // namespace

using core::Verdict;
using wire::Opcode;
using wire::Segment;

bool Placement::deliver(const Segment& segment, Bytes ulpdu) {
  const wire::SegmentHeader& header = segment.header;
  if (const MaybeViolation violation = check(segment)) {
    state_.fail(*violation, ulpdu);
    return true;
  }
  const Verdict verdict = dispatch(segment);
  if (verdict.kind == Verdict::not_ready) return false;
  if (verdict.kind == Verdict::unanswered) return true;
  if (verdict.kind != Verdict::accepted) {
    state_.refuse(verdict, header.opcode, ulpdu);
  } else if (wants_response(header.opcode)) {
    ++requests_received_;
  } else if (header.last && header.opcode != Opcode::write) {
    ++sends_received_;
    ++state_.carried_out;
    state_.last_was_write = false;
  }
  return true;
}

void Placement::take_rtr(const Segment& segment, Bytes ulpdu) {
  const wire::SegmentHeader& header = segment.header;
  const cm::Rtr rtr = state_.mpa_parameters.rtr;
  const auto read = wire::ReadRequest::parse(segment.payload);
  const bool matches =
      rtr == cm::Rtr::read
          ? header.opcode == Opcode::read_request && read && read->size == 0
          : header.opcode == (rtr == cm::Rtr::write ? Opcode::write : Opcode::send) &&
                header.last && segment.payload.empty();
  if (const MaybeViolation violation = matches ? check(segment) : wire::kNoMatchingRtr)
    return state_.fail(*violation, ulpdu);

  if (rtr == cm::Rtr::send) {
    ++sends_received_;
    return;
  }
  if (rtr == cm::Rtr::read) owe({++requests_received_, *read});
  // These two have room for a greeting, so its absence says as much.
  const bool greets = (read ? read->sink_offset : header.offset) == wire::kGreeting;
  if (greets && state_.context.profile().extends_iwarp) {
    state_.peer = Peer::ours;
  } else if (state_.peer == Peer::unknown) {
    state_.peer = Peer::other;
  }
}

// TCP keeps the order, so only the next segment of the next message can be right.
Placement::MaybeViolation Placement::check(const Segment& segment) const {
  const wire::SegmentHeader& header = segment.header;
  if (header.opcode == Opcode::write) return std::nullopt;
  const bool is_request = wants_response(header.opcode);
  if (header.msn != (is_request ? requests_received_ : sends_received_) + 1) return wire::kBadMsn;
  if (header.offset != (is_request ? 0 : send_offset_)) return wire::kBadMessageOffset;
  if (!is_request && !is_immediate(header.opcode)) return std::nullopt;

  if (!header.last || header.offset != 0) return wire::kMalformedMessage;
  if (!is_request)
    return segment.payload.size() == wire::kImmediateSize ? MaybeViolation{}
                                                          : wire::kMalformedMessage;
  const auto read = wire::ReadRequest::parse(segment.payload);
  if (header.opcode == Opcode::read_request ? !read : !wire::AtomicRequest::parse(segment.payload))
    return wire::kMalformedMessage;
  return has_room_for_response(read && read->size == 0) ? MaybeViolation{} : wire::kNoBuffer;
}

bool Placement::has_room_for_response(bool is_empty_read) const {
  const bool is_lenient = !state_.context.profile().refused.has(core::Habit::read_with_ord_zero);
  std::size_t ird = state_.mpa_parameters.ird;
  if (is_lenient && !state_.mpa_parameters.ird_negotiated) ird = core::kMaxReadDepth;
  // Adapters open with an empty Read even in revision 1, and a forgiving peer reads with ORD 0.
  if (is_lenient || is_empty_read) ird = std::max<std::size_t>(ird, 1);
  return state_.owed.size() < ird;
}

void Placement::owe(const OwedResponse& response) {
  if (state_.owed.full()) state_.owed.set_capacity(2 * state_.owed.size() + 1);
  state_.owed.push_back(response);
}

// To an adapter, all eight bytes are data.
bool Placement::belongs_to_next_send(Bytes immediate) const {
  return state_.context.profile().extends_iwarp &&
         load_be<std::uint32_t>(immediate, 4) == kImmediateOfNextSend;
}

Verdict Placement::dispatch(const Segment& segment) {
  switch (segment.header.opcode) {
    case Opcode::write: return place_write(segment);
    case Opcode::read_request: return take_read_request(segment);
    case Opcode::atomic_request: return take_atomic_request(segment);
    case Opcode::immediate:
    case Opcode::immediate_solicited: return take_immediate(segment);
    default: return place_send(segment);
  }
}

Verdict Placement::place_write(const Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  // A repeated RTR or a control message. Only one of those is in order with the requests.
  if (segment.payload.empty() && write_size_ == 0 && wire::is_reserved(header.stag)) {
    const auto control = wire::Control::parse(segment);
    write_has_immediate_ |= control && control->kind == wire::Control::Kind::immediate_follows;
    return {};
  }
  const Verdict verdict = state_.responder.place_write({header.offset, header.stag},
                                                       segment.payload, write_has_immediate_);
  write_size_ += static_cast<std::uint32_t>(segment.payload.size());
  if (header.last && verdict.kind == Verdict::accepted) {
    last_write_size_ = std::exchange(write_size_, 0);
    write_has_immediate_ = false;
    ++state_.carried_out;
    ++state_.counts.write;
    state_.last_was_write = true;
  }
  return verdict;
}

Verdict Placement::place_send(const Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  Verdict verdict = state_.responder.take_receive(channel_);
  if (verdict.kind == Verdict::accepted) verdict = state_.responder.place_send(segment.payload);
  if (verdict.kind != Verdict::accepted) return verdict;
  send_offset_ =
      header.last ? 0 : send_offset_ + static_cast<std::uint32_t>(segment.payload.size());
  if (!header.last) return verdict;

  verdict = state_.responder.finish_send(
      {.solicited = wire::is_solicited(header.opcode),
       .immediate = std::exchange(immediate_of_next_send_, std::nullopt),
       .invalidate = wire::invalidates(header.opcode) ? std::optional{header.stag} : std::nullopt});
  if (verdict.kind == Verdict::accepted) ++state_.counts.send;
  return verdict;
}

Verdict Placement::take_immediate(const Segment& segment) {
  const auto immediate = load_be<std::uint32_t>(segment.payload, 0);
  if (belongs_to_next_send(segment.payload)) {
    immediate_of_next_send_ = immediate;
    return {};
  }
  const Verdict verdict = state_.responder.take_receive(channel_);
  if (verdict.kind != Verdict::accepted) return verdict;
  return state_.responder.finish_write_with_immediate(
      std::exchange(last_write_size_, 0),
      {.solicited = wire::is_solicited(segment.header.opcode), .immediate = immediate});
}

Verdict Placement::take_read_request(const Segment& segment) {
  const wire::ReadRequest request = *wire::ReadRequest::parse(segment.payload);
  core::Resolved source;
  const Verdict verdict = state_.responder.open_read({request.source_offset, request.source_stag},
                                                     request.size, 0, source);
  if (verdict.kind != Verdict::accepted) return verdict;
  if (!wire::is_control(segment)) ++state_.counts.read_request;
  state_.responder.count_read(request.size);
  owe({segment.header.msn, request});
  return verdict;
}

Verdict Placement::take_atomic_request(const Segment& segment) {
  const wire::AtomicRequest request = *wire::AtomicRequest::parse(segment.payload);
  wire::AtomicResponse response{.id = request.id};
  const Verdict verdict = state_.responder.perform(request, response.original);
  if (verdict.kind == Verdict::accepted) owe({segment.header.msn, response});
  return verdict;
}

}  // namespace iwarp::channels
