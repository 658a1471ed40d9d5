#include "transport/device/stream/segmenter.hpp"

namespace iwarp::device {
namespace {

using Source = Cursor::Source;
using wire::Opcode;

Opcode send_opcode(const SendRequest& request) {
  if (request.operation == Operation::send_with_invalidate) {
    return request.solicited ? Opcode::send_solicited_invalidate : Opcode::send_invalidate;
  }
  return request.solicited ? Opcode::send_solicited : Opcode::send;
}

// A Terminate quotes a Read Request without the part that was answered (RFC 5040 section 4.8).
std::vector<std::byte> rest_of(wire::ReadRequest read, std::uint32_t msn, std::uint32_t answered) {
  read.sink_offset += answered;
  read.source_offset += answered;
  read.size -= answered;
  wire::SegmentHeader::Buffer header;
  std::vector<std::byte> ulpdu;
  std::ranges::copy(wire::SegmentHeader{.opcode = Opcode::read_request, .msn = msn}.emit(header),
                    std::back_inserter(ulpdu));
  std::ranges::copy(read.emit(), std::back_inserter(ulpdu));
  return ulpdu;
}

}  // namespace

bool Segmenter::add_segment() {
  if (cursor_.source == Source::rtr) return add_rtr();
  const bool owes = cursor_.answered < state_.owed.size();
  // Messages do not interleave, and the two sources take turns.
  if (cursor_.offset == 0 && !cursor_.second_message) {
    if (send_queue_is_ready() && (!owes || cursor_.source == Source::responses)) {
      cursor_.source = Source::send_queue;
      if (add_request(state_.queues.sends.at(cursor_.position))) return true;
    }
    if (!owes) return false;
    cursor_.source = Source::responses;
  }
  return cursor_.source == Source::responses
             ? add_response(state_.owed[cursor_.answered])
             : add_request(state_.queues.sends.at(cursor_.position));
}

bool Segmenter::send_queue_is_ready() {
  SendQueue& sends = state_.queues.sends;
  if (cursor_.position == sends.tail() || state_.fault) return false;
  const PostedSend& posted = sends.at(cursor_.position);
  const std::uint32_t outstanding = cursor_.requests - state_.responses_received;
  if (posted.request.fenced && outstanding != 0) return false;
  return !posted.is_answered() || outstanding < std::max<std::uint32_t>(state_.terms.ord, 1);
}

bool Segmenter::add_rtr() {
  cursor_.source = Source::responses;
  if (state_.terms.rtr == cm::Rtr::read) return add_empty_read();
  return state_.terms.rtr == cm::Rtr::write
             ? add_message({.opcode = Opcode::write, .stag = kUnusedStag}, {})
             : add_message({.opcode = Opcode::send}, {});
}

bool Segmenter::add_empty_read() {
  return add_message(
      {.opcode = Opcode::read_request},
      wire::ReadRequest{.sink_stag = kUnusedStag, .source_stag = kUnusedStag}.emit());
}

bool Segmenter::add_response(const OwedResponse& response) {
  const auto* read = std::get_if<wire::ReadRequest>(&response.message);
  if (read == nullptr) {
    if (!add_message({.opcode = Opcode::atomic_response},
                     std::get<wire::AtomicResponse>(response.message).emit())) {
      return false;
    }
    ++cursor_.answered;
    return true;
  }

  const auto share = share_of(Opcode::read_response, read->size, 0);
  if (!share) return false;
  Resolved source;
  if (*share != 0) {
    // Checked again, since the region may have gone since the request came.
    source = state_.queues.stags().resolve(state_.queues.requester(), read->source_stag,
                                           read->source_offset + cursor_.offset, *share,
                                           Use::remote_read);
  }
  if (source.denial != Denial::none) {
    state_.fail(request_violation(source.denial), rest_of(*read, response.msn, cursor_.offset));
    return false;
  }
  begin({.opcode = Opcode::read_response, .stag = read->sink_stag, .offset = read->sink_offset},
        *share, read->size);
  // The program may change the source at any time, and the CRC must be of what is sent.
  batch_.copy(source.memory);
  finish(Opcode::read_response, *share, read->size);
  if (cursor_.offset == 0) ++cursor_.answered;
  return true;
}

bool Segmenter::add_request(PostedSend& posted) {
  const SendRequest& request = posted.request;
  const bool second = cursor_.second_message;
  bool added = false;
  bool makes_two = false;
  switch (request.operation) {
    case Operation::send:
    case Operation::send_with_invalidate: added = add_payload(posted, send_opcode(request)); break;
    case Operation::send_with_immediate:
      makes_two = true;
      added = second ? add_payload(posted, send_opcode(request)) : add_immediate(request, true);
      break;
    case Operation::write:
      makes_two = posted.confirmed;
      if (second) posted.msn = cursor_.requests + 1;
      added = second ? add_empty_read() : add_payload(posted, Opcode::write);
      break;
    case Operation::write_with_immediate:
      makes_two = true;
      added = second ? add_immediate(request, false) : add_payload(posted, Opcode::write);
      break;
    case Operation::read: added = add_read_request(posted); break;
    case Operation::fetch_add:
    case Operation::compare_swap: added = add_atomic_request(posted); break;
    default:
      // Done when it was posted. It only has to complete in its turn.
      added = posted.status == Status::success || fail_locally(posted, posted.status);
      break;
  }
  if (added && cursor_.offset == 0) {
    cursor_.second_message = makes_two && !second;
    if (!cursor_.second_message) ++cursor_.position;
  }
  return added;
}

bool Segmenter::add_read_request(PostedSend& posted) {
  if (!sink_is_usable(posted)) return false;
  // The response is scattered by the request's own list, so the first slice can stand for all.
  const Slice sink = posted.request.local.empty() ? Slice{} : posted.request.local.front();
  posted.msn = cursor_.requests + 1;
  return add_message({.opcode = Opcode::read_request},
                     wire::ReadRequest{.sink_stag = sink.stag,
                                       .sink_offset = sink.address,
                                       .size = posted.length,
                                       .source_stag = posted.request.remote.stag,
                                       .source_offset = posted.request.remote.address}
                         .emit());
}

bool Segmenter::add_atomic_request(PostedSend& posted) {
  if (!sink_is_usable(posted)) return false;
  const SendRequest& request = posted.request;
  posted.msn = cursor_.requests + 1;
  wire::AtomicRequest atomic{.id = posted.msn,
                             .stag = request.remote.stag,
                             .offset = request.remote.address,
                             .data = request.operand};
  if (request.operation == Operation::compare_swap) {
    atomic.operation = wire::AtomicRequest::Operation::compare_swap;
    atomic.data_mask = ~std::uint64_t{0};
    atomic.compare = request.compare;
  }
  return add_message({.opcode = Opcode::atomic_request}, atomic.emit());
}

bool Segmenter::add_immediate(const SendRequest& request, bool of_next_send) {
  std::array<std::byte, wire::kImmediateSize> data{};
  store_be<std::uint32_t>(data, 0, request.immediate);
  if (of_next_send) store_be<std::uint32_t>(data, 4, kImmediateOfNextSend);
  const bool solicited = request.solicited && !of_next_send;
  return add_message({.opcode = solicited ? Opcode::immediate_solicited : Opcode::immediate}, data);
}

bool Segmenter::add_payload(PostedSend& posted, Opcode opcode) {
  const SendRequest& request = posted.request;
  const auto share = share_of(opcode, posted.length, request.local.size());
  if (!share) return false;
  ResolvedList parts;
  if (!request.inlined &&
      !resolve_slices(state_.queues.stags(), state_.queues.requester(), request.local,
                      cursor_.offset, *share, Use::local_read, parts)) {
    return fail_locally(posted, Status::local_protection_error);
  }

  wire::SegmentHeader header{.opcode = opcode};
  if (opcode == Opcode::write || wire::invalidates(opcode)) header.stag = request.remote.stag;
  if (opcode == Opcode::write) header.offset = request.remote.address;
  begin(header, *share, posted.length);
  if (request.inlined) batch_.copy(posted.inlined.subspan(cursor_.offset, *share));
  for (Resolved& part : parts) {
    batch_.borrow(part.memory);
    pins_.push_back(std::move(part.pin));
  }
  finish(opcode, *share, posted.length);
  return true;
}

bool Segmenter::sink_is_usable(PostedSend& posted) {
  ResolvedList parts;
  if (!resolve_slices(state_.queues.stags(), state_.queues.requester(), posted.request.local, 0,
                      posted.length, Use::local_write, parts)) {
    return fail_locally(posted, Status::local_protection_error);
  }
  const auto remote_writable = [](const Resolved& part) {
    return part.pin->grant.access.remote_write;
  };
  if (posted.request.operation != Operation::read || std::ranges::all_of(parts, remote_writable))
    return true;
  state_.note(trace::Note::read_sink_not_remote_writable);
  return !state_.queues.strict() || fail_locally(posted, Status::local_protection_error);
}

bool Segmenter::fail_locally(PostedSend& posted, Status status) {
  // What is before it in the batch goes out first; the next batch finds the fault again.
  // Earlier Reads get their responses too, unless half a message holds up those that are owed.
  const bool reads_come_first = cursor_.requests != state_.responses_received &&
                                cursor_.offset == 0 && !cursor_.second_message;
  if (batch_.size() == 0 && !reads_come_first) {
    posted.status = status;
    state_.fail(wire::kLocalFailure);
  }
  return false;
}

bool Segmenter::add_message(wire::SegmentHeader header, Bytes payload) {
  if (!share_of(header.opcode, payload.size(), 0)) return false;
  begin(header, payload.size(), payload.size());
  batch_.copy(payload);
  finish(header.opcode, payload.size(), payload.size());
  return true;
}

std::optional<std::size_t> Segmenter::share_of(Opcode opcode, std::size_t length,
                                               std::size_t slices) const {
  const std::size_t header = wire::header_size(opcode);
  const std::size_t share = std::min(length - cursor_.offset, max_ulpdu_ - header);
  if (!batch_.has_room(header + share, slices) || pins_.size() + slices > pins_.capacity())
    return std::nullopt;
  return share;
}

void Segmenter::begin(wire::SegmentHeader header, std::size_t share, std::size_t length) {
  header.offset += cursor_.offset;
  header.last = cursor_.offset + share == length;
  if (!wire::is_tagged(header.opcode)) header.msn = messages_sent(header.opcode) + 1;
  wire::SegmentHeader::Buffer buffer;
  const Bytes bytes = header.emit(buffer);
  batch_.begin(bytes.size() + share);
  batch_.copy(bytes);
}

void Segmenter::finish(Opcode opcode, std::size_t share, std::size_t length) {
  batch_.finish();
  cursor_.stream_offset = batch_.framing().offset;
  cursor_.offset += static_cast<std::uint32_t>(share);
  if (cursor_.offset != length) return;
  cursor_.offset = 0;
  if (!wire::is_tagged(opcode)) ++messages_sent(opcode);
}

std::uint32_t& Segmenter::messages_sent(Opcode opcode) {
  switch (wire::queue_of(opcode)) {
    case wire::Queue::request: return cursor_.requests;
    case wire::Queue::atomic_response: return cursor_.atomic_responses;
    default: return cursor_.sends;
  }
}

}  // namespace iwarp::device
