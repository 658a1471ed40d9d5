#include "transport/channels/iwarp/segmenter.hpp"

namespace iwarp::channels {
namespace {

wire::Opcode send_opcode(const SendRequest& request) {
  using enum wire::Opcode;
  if (request.operation == Operation::send_with_invalidate)
    return request.solicited ? send_solicited_invalidate : send_invalidate;
  return request.solicited ? send_solicited : send;
}

std::uint8_t steps_of(Operation operation) {
  if (operation == Operation::write_with_immediate) return 3;
  return operation == Operation::send_with_immediate ? 2 : 1;
}

// A Terminate quotes a Read Request without the part that was answered (RFC 5040 section 4.8).
std::vector<std::byte> rest_of(wire::ReadRequest read, std::uint32_t msn, std::uint32_t answered) {
  read.sink_offset += answered;
  read.source_offset += answered;
  read.size -= answered;
  wire::SegmentHeader::Buffer header;
  std::vector<std::byte> ulpdu;
  std::ranges::copy(
      wire::SegmentHeader{.opcode = wire::Opcode::read_request, .msn = msn}.emit(header),
      std::back_inserter(ulpdu));
  std::ranges::copy(read.emit(), std::back_inserter(ulpdu));
  return ulpdu;
}

}  // namespace

using wire::Control;
using wire::Opcode;

template <typename AddPayload>
void Segmenter::frame(wire::SegmentHeader header, std::size_t share, std::size_t length,
                      std::uint32_t& done, AddPayload add_bytes) {
  const bool is_tagged = wire::is_tagged(header.opcode);
  header.offset += done;
  header.last = done + share == length;
  if (!is_tagged) header.msn = messages_sent(header.opcode) + 1;
  wire::SegmentHeader::Buffer buffer;
  const Bytes bytes = header.emit(buffer);
  batch_.begin(bytes.size() + share);
  batch_.copy(bytes);
  add_bytes();
  batch_.finish();
  cursor_.stream_offset = batch_.framing().offset;
  done = header.last ? 0 : done + static_cast<std::uint32_t>(share);
  if (header.last && !is_tagged) ++messages_sent(header.opcode);
}

bool Segmenter::add_segment() {
  // Only ours takes a greeting ahead of a Send RTR, which has no room for one.
  if (cursor_.owes_rtr && (state_.peer != Peer::ours ||
                           state_.mpa_parameters.rtr != cm::Rtr::send || cursor_.has_greeted)) {
    return add_rtr();
  }
  if (add_due_control()) return true;
  if (state_.owes_probe(cursor_)) return add_empty_read(wire::kProbeStag, 0);

  // Requests and responses take turns. Their messages interleave only towards ours, when a request
  // that has begun cannot go on.
  const bool owes = cursor_.answered < state_.owed.size();
  const bool response_comes_first =
      owes &&
      (cursor_.response_offset != 0 || (!cursor_.is_requests_turn && !cursor_.is_inside_request()));
  if (!response_comes_first && may_send_request() &&
      add_request(state_.requester.at(cursor_.position))) {
    return true;
  }
  return owes && (!cursor_.is_inside_request() || state_.peer == Peer::ours) &&
         add_response(state_.owed[cursor_.answered]);
}

bool Segmenter::add_due_control() {
  if (!cursor_.has_greeted && (state_.greets || state_.peer == Peer::ours))
    return cursor_.has_greeted = add_control({Control::Kind::greeting, wire::kGreeting});
  if (state_.owes_acknowledgement(cursor_)) {
    if (!add_control({Control::Kind::acknowledgement, state_.carried_out})) return false;
    cursor_.acknowledged = state_.carried_out;
    return true;
  }
  if (!state_.owes_readiness(cursor_) ||
      !add_control({state_.waits_for_receive ? Control::Kind::not_ready : Control::Kind::ready,
                    state_.context.attributes.min_rnr_timer})) {
    return false;
  }
  cursor_.has_said_not_ready = state_.waits_for_receive;
  return true;
}

bool Segmenter::may_send_request() const {
  return cursor_.position < state_.requester.released() && state_.peer_is_ready &&
         ((!state_.error && state_.carries_requests) || cursor_.is_inside_request());
}

// Long responses come one by one, and a packet for each place that they free would take the
// responder's time. So requests wait until half of them are free, as the rest keep it busy.
bool Segmenter::is_below_ord() const {
  constexpr std::uint32_t kLongResponse = 1U << 15;
  const std::uint32_t ord = std::max<std::uint32_t>(state_.mpa_parameters.ord, 1);
  const std::uint32_t outstanding = cursor_.requests - state_.responses_received;
  if (outstanding >= ord) return false;
  if (outstanding <= ord - ord / 2 || cursor_.requests != state_.sent.requests) return true;
  const core::PostedSend& oldest = state_.requester.at(state_.requester.oldest());
  return oldest.request.operation != Operation::read || oldest.length < kLongResponse;
}

bool Segmenter::add_rtr() {
  const std::uint64_t offset = state_.greets ? wire::kGreeting : 0;
  cursor_.owes_rtr = false;
  if (state_.mpa_parameters.rtr == cm::Rtr::send) return add_message({.opcode = Opcode::send}, {});
  cursor_.has_greeted |= state_.greets;
  return state_.mpa_parameters.rtr == cm::Rtr::read
             ? add_empty_read(wire::kUnusedStag, offset)
             : add_message({.opcode = Opcode::write, .stag = wire::kUnusedStag, .offset = offset},
                           {});
}

bool Segmenter::add_empty_read(Stag stag, std::uint64_t offset) {
  return cursor_.has_probed = add_message(
             {.opcode = Opcode::read_request},
             wire::ReadRequest{.sink_stag = stag, .sink_offset = offset, .source_stag = stag}
                 .emit());
}

bool Segmenter::add_response(const OwedResponse& response) {
  if (const auto* atomic = std::get_if<wire::AtomicResponse>(&response.message)) {
    if (!add_message({.opcode = Opcode::atomic_response}, atomic->emit())) return false;
  } else {
    const auto& read = std::get<wire::ReadRequest>(response.message);
    std::uint32_t& done = cursor_.response_offset;
    const auto share = share_of(Opcode::read_response, read.size - done, 1);
    if (!share) return false;
    // Checked again, since the region may have gone since the request came.
    core::Resolved source;
    const auto size = static_cast<std::uint32_t>(*share);
    const core::Verdict verdict = state_.responder.open_read(
        {read.source_offset + done, read.source_stag}, size, size, source);
    if (verdict.kind != core::Verdict::accepted) {
      state_.refuse(verdict, Opcode::read_request, rest_of(read, response.msn, done));
      state_.owed.erase_end(state_.owed.size() - cursor_.answered);
      return false;
    }
    frame({.opcode = Opcode::read_response, .stag = read.sink_stag, .offset = read.sink_offset},
          *share, read.size, done, [&] { batch_.borrow(source.memory); });
    pins_.push_back(std::move(source.pin));
  }
  if (cursor_.response_offset == 0) ++cursor_.answered;
  cursor_.is_requests_turn = true;
  return true;
}

bool Segmenter::add_request(core::PostedSend& posted) {
  const Operation operation = posted.request.operation;
  if (!add_step(posted)) return false;
  cursor_.is_requests_turn = false;
  if (cursor_.request_offset == 0 && ++cursor_.step == steps_of(operation)) {
    cursor_.step = 0;
    ++cursor_.position;
    posted.sequence = cursor_.sequence;
    posted.stream_end = cursor_.stream_offset;
  }
  return true;
}

bool Segmenter::add_step(core::PostedSend& posted) {
  const SendRequest& request = posted.request;
  switch (request.operation) {
    case Operation::send_with_immediate:
      if (cursor_.step == 0) return add_immediate(request, true);
      [[fallthrough]];
    case Operation::send:
    case Operation::send_with_invalidate: return add_payload(posted, send_opcode(request));
    case Operation::write_with_immediate:
      if (cursor_.step == 0)
        return state_.peer != Peer::ours || add_control({Control::Kind::immediate_follows});
      if (cursor_.step == 2) return add_immediate(request, false);
      [[fallthrough]];
    case Operation::write: return add_payload(posted, Opcode::write);
    case Operation::read: return is_below_ord() && add_read_request(posted);
    case Operation::fetch_add:
    case Operation::compare_swap: return is_below_ord() && add_atomic_request(posted);
    default: return true;
  }
}

bool Segmenter::add_read_request(core::PostedSend& posted) {
  // The response is scattered by the request's own list, so the first slice can stand for all.
  const Slice sink = posted.request.local.empty() ? Slice{} : posted.request.local.front();
  posted.response_sequence = cursor_.requests + 1;
  return add_message({.opcode = Opcode::read_request},
                     wire::ReadRequest{.sink_stag = sink.stag,
                                       .sink_offset = sink.address,
                                       .size = posted.length,
                                       .source_stag = posted.request.remote.stag,
                                       .source_offset = posted.request.remote.address}
                         .emit());
}

bool Segmenter::add_atomic_request(core::PostedSend& posted) {
  wire::AtomicRequest atomic = core::atomic_of(posted.request);
  atomic.id = posted.response_sequence = cursor_.requests + 1;
  return add_message({.opcode = Opcode::atomic_request}, atomic.emit());
}

bool Segmenter::add_immediate(const SendRequest& request, bool of_next_send) {
  std::array<std::byte, wire::kImmediateSize> data{};
  store_be<std::uint32_t>(data, 0, request.immediate);
  if (of_next_send) store_be<std::uint32_t>(data, 4, kImmediateOfNextSend);
  const bool solicited = request.solicited && !of_next_send;
  if (!add_message({.opcode = solicited ? Opcode::immediate_solicited : Opcode::immediate}, data))
    return false;
  ++cursor_.sequence;
  return true;
}

bool Segmenter::add_payload(const core::PostedSend& posted, Opcode opcode) {
  const SendRequest& request = posted.request;
  std::uint32_t& done = cursor_.request_offset;
  const auto share =
      share_of(opcode, posted.length - done, std::max<std::size_t>(request.local.size(), 1));
  core::ResolvedList parts;
  if (!share || !state_.requester.gather(cursor_.position, done, *share, parts)) return false;

  wire::SegmentHeader header{.opcode = opcode};
  if (opcode == Opcode::write || wire::invalidates(opcode)) header.stag = request.remote.stag;
  if (opcode == Opcode::write) header.offset = request.remote.address;
  if (opcode == Opcode::write && posted.length == 0 && wire::is_reserved(header.stag))
    header.stag = wire::kSubstituteStag;
  frame(header, *share, posted.length, done, [&] {
    for (core::Resolved& part : parts) {
      batch_.borrow(part.memory);
      pins_.push_back(std::move(part.pin));
    }
  });
  if (done == 0) ++cursor_.sequence;
  return true;
}

bool Segmenter::add_message(wire::SegmentHeader header, Bytes payload) {
  if (!share_of(header.opcode, payload.size(), 0)) return false;
  std::uint32_t done = 0;
  frame(header, payload.size(), payload.size(), done, [&] { batch_.copy(payload); });
  return true;
}

std::optional<std::size_t> Segmenter::share_of(Opcode opcode, std::size_t left,
                                               std::size_t slices) const {
  const std::size_t header = wire::header_size(opcode);
  const std::size_t share = std::min(left, max_ulpdu_ - header);
  if (!batch_.has_room(header + share, slices) || pins_.size() + slices > pins_.capacity())
    return std::nullopt;
  return share;
}

std::uint32_t& Segmenter::messages_sent(Opcode opcode) {
  switch (wire::queue_of(opcode)) {
    case wire::Queue::request: return cursor_.requests;
    case wire::Queue::atomic_response: return cursor_.atomic_responses;
    default: return cursor_.sends;
  }
}

}  // namespace iwarp::channels
