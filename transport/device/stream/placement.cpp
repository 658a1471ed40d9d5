#include "transport/device/stream/placement.hpp"

#include <atomic>

#include "transport/wire/terminate.hpp"

namespace iwarp::device {
namespace {

using wire::Opcode;
using wire::Segment;

bool is_immediate(Opcode opcode) {
  return opcode == Opcode::immediate || opcode == Opcode::immediate_solicited;
}

// Programs spin on the end of a message instead of polling, so the end is stored last, whole.
void place(MutableBytes memory, Bytes bytes) {
  const std::size_t tail = std::min(bytes.size(), sizeof(std::uint64_t));
  const std::size_t body = bytes.size() - tail;
  std::memcpy(memory.data(), bytes.data(), body);
  std::atomic_thread_fence(std::memory_order_release);
  std::memcpy(memory.data() + body, bytes.data() + body, tail);
}

wire::Violation write_violation(Denial denial) {
  switch (denial) {
    case Denial::foreign: return wire::kSinkStagForeign;
    case Denial::no_right: return wire::kAccessDenied;
    case Denial::wraps: return wire::kSinkOffsetWraps;
    case Denial::out_of_bounds: return wire::kSinkOutOfBounds;
    default: return wire::kSinkStagInvalid;
  }
}

// RFC 7306 section 5.1.
std::uint64_t result_of(const wire::AtomicRequest& request, std::uint64_t value) {
  const std::uint64_t mask = request.data_mask;
  if (request.operation == wire::AtomicRequest::Operation::fetch_add) {
    // A mask bit is the top of a field, and no carry leaves it.
    return ((value & ~mask) + (request.data & ~mask)) ^ ((value ^ request.data) & mask);
  }
  const bool matches = ((value ^ request.compare) & request.compare_mask) == 0;
  return matches ? (value & ~mask) | (request.data & mask) : value;
}

}  // namespace

bool Placement::deliver(Bytes ulpdu) {
  const Segment segment = wire::parse_segment(ulpdu);
  const wire::SegmentHeader& header = segment.header;
  if (!segment.violation && header.opcode == Opcode::terminate) {
    take_terminate(segment);
    return true;
  }
  const bool is_rtr = !state_.peer_has_sent && state_.terms.role == cm::Role::responder &&
                      state_.terms.rtr != cm::Rtr::none;
  Verdict verdict = segment.violation ? segment.violation : check_sequence(header);

  WorkQueues& queues = state_.queues;
  if (!verdict && !is_rtr && needs_receive(segment) &&
      !queues.receives->take(queues.receiving.emplace(), state_.waker)) {
    queues.receiving.reset();
    state_.peer_has_sent = true;
    if (!queues.strict()) {
      state_.note(trace::Note::no_receive_posted);
      return false;
    }
    verdict = wire::kNoBuffer;
  }
  if (!verdict) verdict = is_rtr ? take_rtr(segment) : dispatch(segment);
  if (verdict) {
    state_.fail(*verdict, ulpdu);
    return true;
  }
  state_.peer_has_sent = true;
  if (header.last && !wire::is_tagged(header.opcode)) {
    ++messages_received_[static_cast<std::size_t>(wire::queue_of(header.opcode))];
  }
  return true;
}

bool Placement::needs_receive(const Segment& segment) const {
  const Opcode opcode = segment.header.opcode;
  return !wire::is_tagged(opcode) && wire::queue_of(opcode) == wire::Queue::send &&
         !state_.queues.receiving &&
         !(is_immediate(opcode) && belongs_to_next_send(segment.payload));
}

// To an adapter, all eight bytes are data.
bool Placement::belongs_to_next_send(Bytes immediate) const {
  return !state_.queues.strict() && immediate.size() == wire::kImmediateSize &&
         load_be<std::uint32_t>(immediate, 4) == kImmediateOfNextSend;
}

// TCP keeps the order, so only the next segment of the next message can be right.
Placement::Verdict Placement::check_sequence(const wire::SegmentHeader& header) const {
  if (wire::is_tagged(header.opcode)) return std::nullopt;
  const wire::Queue queue = wire::queue_of(header.opcode);
  if (header.msn != messages_received_[static_cast<std::size_t>(queue)] + 1) return wire::kBadMsn;
  if (header.offset != (queue == wire::Queue::send ? send_offset_ : 0))
    return wire::kBadMessageOffset;
  const bool has_one_segment = queue != wire::Queue::send || is_immediate(header.opcode);
  if (has_one_segment && (!header.last || header.offset != 0)) return wire::kMalformedMessage;
  return std::nullopt;
}

Placement::Verdict Placement::dispatch(const Segment& segment) {
  switch (segment.header.opcode) {
    case Opcode::write: return place_write(segment);
    case Opcode::read_request: return take_read_request(segment);
    case Opcode::read_response: return place_read_response(segment);
    case Opcode::immediate:
    case Opcode::immediate_solicited: return take_immediate(segment);
    case Opcode::atomic_request: return take_atomic_request(segment);
    case Opcode::atomic_response: return place_atomic_response(segment);
    default: return place_send(segment);
  }
}

Placement::Verdict Placement::take_rtr(const Segment& segment) {
  const Opcode opcode = segment.header.opcode;
  if (state_.terms.rtr == cm::Rtr::read) {
    const auto request = wire::ReadRequest::parse(segment.payload);
    if (opcode != Opcode::read_request || !request || request->size != 0)
      return wire::kNoMatchingRtr;
    has_room_for_request(true);
    state_.owed.push_back({segment.header.msn, *request});
    return std::nullopt;
  }
  const Opcode agreed = state_.terms.rtr == cm::Rtr::write ? Opcode::write : Opcode::send;
  if (opcode != agreed || !segment.header.last || !segment.payload.empty())
    return wire::kNoMatchingRtr;
  return std::nullopt;
}

Placement::Verdict Placement::place_write(const Segment& segment) {
  // An empty Write's STag must not be checked (RFC 5041 section 5.2).
  if (!segment.payload.empty()) {
    const Resolved target = state_.queues.stags().resolve(
        state_.queues.requester(), segment.header.stag, segment.header.offset,
        segment.payload.size(), Use::remote_write);
    if (!target.pin) return write_violation(target.denial);
    place(target.memory, segment.payload);
  }
  write_size_ += static_cast<std::uint32_t>(segment.payload.size());
  if (segment.header.last) {
    last_write_size_ = std::exchange(write_size_, 0);
    const bool repeats_rtr = last_write_size_ == 0 && segment.header.stag == kUnusedStag;
    if (!repeats_rtr) ++state_.counts.write;
  }
  return std::nullopt;
}

Placement::Verdict Placement::place_send(const Segment& segment) {
  WorkQueues& queues = state_.queues;
  const Receive& receive = *queues.receiving;
  if (segment.payload.size() > receive.capacity - send_offset_) {
    return fail_receive(Status::local_length_error, wire::kMessageTooLong);
  }
  if (!scatter({&queues.receives->domain(), queues.number},
               {receive.slices.data(), receive.slices.size()}, send_offset_, segment.payload)) {
    return fail_receive(Status::local_protection_error, wire::kLocalFailure);
  }
  send_offset_ += static_cast<std::uint32_t>(segment.payload.size());
  if (!segment.header.last) return std::nullopt;

  Completion completion{.operation = Operation::receive,
                        .solicited = wire::is_solicited(segment.header.opcode),
                        .length = std::exchange(send_offset_, 0),
                        .immediate = std::exchange(immediate_of_next_send_, std::nullopt)};
  if (wire::invalidates(segment.header.opcode)) {
    const Denial denial = queues.stags().invalidate(queues.requester(), segment.header.stag);
    if (denial != Denial::none) {
      return denial == Denial::invalid_stag ? wire::kCannotInvalidate : wire::kInvalidationDenied;
    }
    completion.invalidated = segment.header.stag;
  }
  ++state_.counts.send;
  queues.complete_receive(completion);
  return std::nullopt;
}

Placement::Verdict Placement::take_immediate(const Segment& segment) {
  if (segment.payload.size() != wire::kImmediateSize) return wire::kMalformedMessage;
  const auto immediate = load_be<std::uint32_t>(segment.payload, 0);
  if (belongs_to_next_send(segment.payload)) {
    immediate_of_next_send_ = immediate;
  } else {
    state_.queues.complete_receive({.operation = Operation::receive_after_write,
                                    .solicited = wire::is_solicited(segment.header.opcode),
                                    .length = std::exchange(last_write_size_, 0),
                                    .immediate = immediate});
  }
  return std::nullopt;
}

Placement::Verdict Placement::take_read_request(const Segment& segment) {
  const auto request = wire::ReadRequest::parse(segment.payload);
  if (!request) return wire::kMalformedMessage;
  if (!has_room_for_request(request->size == 0)) return wire::kNoBuffer;
  // An empty Read's source must not be checked (RFC 5040 section 5.2.1).
  if (request->size != 0) {
    const Resolved source =
        state_.queues.stags().resolve(state_.queues.requester(), request->source_stag,
                                      request->source_offset, request->size, Use::remote_read);
    if (!source.pin) return request_violation(source.denial);
  }
  ++state_.counts.read_request;
  state_.owed.push_back({segment.header.msn, *request});
  return std::nullopt;
}

Placement::Verdict Placement::take_atomic_request(const Segment& segment) {
  const auto request = wire::AtomicRequest::parse(segment.payload);
  if (!request) return wire::kMalformedMessage;
  if (!has_room_for_request(false)) return wire::kNoBuffer;
  const Resolved target =
      state_.queues.stags().resolve(state_.queues.requester(), request->stag, request->offset,
                                    sizeof(std::uint64_t), Use::remote_atomic);
  if (!target.pin) return request_violation(target.denial);
  const auto address = reinterpret_cast<std::uintptr_t>(target.memory.data());
  if ((request->offset | address) % sizeof(std::uint64_t) != 0) return wire::kStreamFailure;

  const std::atomic_ref word{*reinterpret_cast<std::uint64_t*>(target.memory.data())};
  std::uint64_t original = word.load();
  while (!word.compare_exchange_weak(original, result_of(*request, original))) {
  }
  state_.owed.push_back({segment.header.msn, wire::AtomicResponse{request->id, original}});
  return std::nullopt;
}

Placement::Verdict Placement::place_read_response(const Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  if (state_.rtr_response_due) {
    if (!segment.payload.empty() || !header.last) return wire::kSinkOutOfBounds;
    state_.rtr_response_due = false;
    ++state_.responses_received;
    return std::nullopt;
  }
  PostedSend* read = state_.awaited();
  if (read == nullptr || is_atomic(read->request.operation)) return wire::kUnexpectedOpcode;
  const std::size_t remaining = read->confirmed ? 0 : read->length - read_offset_;
  if (segment.payload.size() > remaining) return wire::kSinkOutOfBounds;
  if (header.last && segment.payload.size() != remaining) return wire::kMalformedMessage;
  if (!segment.payload.empty()) {
    const Slice& sink = read->request.local.front();
    if (header.stag != sink.stag) return wire::kSinkStagInvalid;
    if (header.offset != sink.address + read_offset_) return wire::kSinkOutOfBounds;
    if (!scatter(state_.queues.requester(), read->request.local, read_offset_, segment.payload)) {
      read->status = Status::local_protection_error;
      return wire::kSinkStagInvalid;
    }
  }
  read_offset_ += static_cast<std::uint32_t>(segment.payload.size());
  if (header.last) {
    read_offset_ = 0;
    ++state_.counts.read_response;
    finish_request();
  }
  return std::nullopt;
}

Placement::Verdict Placement::place_atomic_response(const Segment& segment) {
  PostedSend* atomic = state_.rtr_response_due ? nullptr : state_.awaited();
  if (atomic == nullptr || !is_atomic(atomic->request.operation)) return wire::kUnexpectedOpcode;
  const auto response = wire::AtomicResponse::parse(segment.payload);
  if (!response || response->id != atomic->msn) return wire::kMalformedMessage;
  if (!scatter(state_.queues.requester(), atomic->request.local, 0,
               std::as_bytes(std::span{&response->original, 1}))) {
    atomic->status = Status::local_protection_error;
    return wire::kLocalFailure;
  }
  finish_request();
  return std::nullopt;
}

// Most requests have completed by now, but one that waits for a response can still say why it
// failed.
void Placement::take_terminate(const Segment& segment) {
  // Only an initiator's first FPDU can be about the MPA exchange.
  const bool is_opening = !state_.peer_has_sent && state_.terms.role == cm::Role::responder;
  const wire::Terminate terminate = wire::parse_terminate(
      segment.payload, is_opening ? wire::Phase::start_up : wire::Phase::streaming);
  state_.fault = Fault{.violation = terminate.violation, .terminate = trace::Direction::received};
  const auto& offender = terminate.offender;
  PostedSend* refused = state_.awaited();
  if (refused == nullptr || !offender) return;
  const bool is_request = !wire::is_tagged(offender->opcode) &&
                          wire::queue_of(offender->opcode) == wire::Queue::request;
  if (!is_request && (offender->opcode != Opcode::write || !refused->confirmed)) return;
  // siw does not quote the MSN faithfully, which leaves the oldest request to blame.
  SendQueue& sends = state_.queues.sends;
  for (std::uint64_t position = sends.head();
       is_request && !terminate.siw_layout && position < state_.handed_over; ++position) {
    PostedSend& posted = sends.at(position);
    if (posted.is_answered() && posted.msn == offender->msn) refused = &posted;
  }
  refused->status = wire::is_protection_error(terminate.violation) ? Status::remote_access_error
                                                                   : Status::remote_operation_error;
}

bool Placement::has_room_for_request(bool is_empty_read) {
  std::size_t ird = state_.terms.ird;
  if (!state_.queues.strict() && !state_.terms.ird_negotiated) ird = kMaxReadDepth;
  // Adapters open with an empty Read even in revision 1, and a forgiving peer reads with ORD 0.
  if (!state_.queues.strict() || is_empty_read) ird = std::max<std::size_t>(ird, 1);
  if (state_.owed.size() >= ird) return false;
  if (state_.owed.full()) state_.owed.set_capacity(std::min(ird, 2 * state_.owed.size() + 1));
  return true;
}

bool Placement::scatter(const Requester& owner, std::span<const Slice> slices, std::size_t offset,
                        Bytes bytes) const {
  ResolvedList parts;
  if (!resolve_slices(state_.queues.stags(), owner, slices, offset, bytes.size(), Use::local_write,
                      parts))
    return false;
  for (const Resolved& part : parts) {
    place(part.memory, bytes.first(part.memory.size()));
    bytes = bytes.subspan(part.memory.size());
  }
  return true;
}

Placement::Verdict Placement::fail_receive(Status status, wire::Violation violation) {
  state_.queues.complete_receive({.status = status, .operation = Operation::receive});
  return violation;
}

void Placement::finish_request() {
  ++state_.responses_received;
  state_.queues.complete_send();
  state_.complete_sends();
}

}  // namespace iwarp::device
