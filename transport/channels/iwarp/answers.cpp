#include "transport/channels/iwarp/answers.hpp"

#include "transport/channels/iwarp/channel.hpp"

namespace iwarp::channels {

bool Answers::take(const wire::Segment& segment, Bytes ulpdu) {
  MaybeViolation violation;
  switch (segment.header.opcode) {
    case wire::Opcode::read_response: violation = take_read_response(segment); break;
    case wire::Opcode::atomic_response: violation = take_atomic_response(segment); break;
    case wire::Opcode::terminate: take_terminate(segment); break;
    default: {
      const auto control = wire::Control::parse(segment);
      return control && take_control(*control);
    }
  }
  if (violation) state_.fail(*violation, ulpdu);
  return true;
}

bool Answers::take_control(const wire::Control& control) {
  using enum wire::Control::Kind;
  if (control.kind == greeting) {
    if (control.value != wire::kGreeting || !state_.context.profile().extends_iwarp) return false;
    state_.peer = Peer::ours;
    return true;
  }
  if (state_.peer != Peer::ours) return false;
  if (control.kind >= memory_socket) {
    state_.channel->shared_path().take(control);
    return true;
  }
  // What the peer put in memory before it said this comes first.
  if (state_.shared != nullptr) state_.shared->catch_up();
  switch (control.kind) {
    case acknowledgement: take_acknowledgement(static_cast<std::uint32_t>(control.value)); break;
    case not_ready:
      state_.peer_is_ready = false;
      state_.requester.report_not_ready(static_cast<std::uint8_t>(control.value));
      break;
    case ready:
      state_.peer_is_ready = !state_.peer_has_stopped;
      state_.requester.report_ready();
      break;
    case stopped:
      state_.peer_is_ready = false;
      state_.peer_has_stopped = true;
      state_.requester.report_peer_lost();
      break;
    default: return false;
  }
  return true;
}

void Answers::take_acknowledgement(std::uint32_t sequence) {
  if (state_.shared != nullptr && state_.shared->carries_requests()) return;
  core::Requester& requester = state_.requester;
  delivered_ = std::max(delivered_, requester.oldest());
  while (delivered_ < requester.sent() &&
         static_cast<std::int32_t>(sequence - requester.at(delivered_).sequence) >= 0) {
    ++delivered_;
  }
  requester.report_delivered(delivered_);
}

Answers::MaybeViolation Answers::take_read_response(const wire::Segment& segment) {
  const wire::SegmentHeader& header = segment.header;
  if (awaits_probe()) {
    if (!segment.payload.empty() || !header.last) return wire::kSinkOutOfBounds;
    ++state_.responses_received;
    // Ours would have greeted first.
    if (state_.peer == Peer::unknown) state_.peer = Peer::other;
    return std::nullopt;
  }
  const core::PostedSend* read = state_.requester.awaited();
  if (read == nullptr || read->request.operation != Operation::read) return wire::kUnexpectedOpcode;
  const std::size_t remaining = read->length - read_offset_;
  if (segment.payload.size() > remaining) return wire::kSinkOutOfBounds;
  if (header.last && segment.payload.size() != remaining) return wire::kMalformedMessage;
  if (!segment.payload.empty()) {
    const Slice& sink = read->request.local.front();
    if (header.stag != sink.stag) return wire::kSinkStagInvalid;
    if (header.offset != sink.address + read_offset_) return wire::kSinkOutOfBounds;
    if (!state_.requester.place_response(read_offset_, segment.payload))
      return state_.peer == Peer::ours ? MaybeViolation{} : wire::kSinkStagInvalid;
  }
  read_offset_ += static_cast<std::uint32_t>(segment.payload.size());
  if (header.last) {
    read_offset_ = 0;
    ++state_.counts.read_response;
    ++state_.responses_received;
    state_.requester.report_response_complete();
  }
  return std::nullopt;
}

Answers::MaybeViolation Answers::take_atomic_response(const wire::Segment& segment) {
  if (segment.header.msn != ++atomic_responses_) return wire::kBadMsn;
  if (segment.header.offset != 0) return wire::kBadMessageOffset;
  if (!segment.header.last) return wire::kMalformedMessage;
  const core::PostedSend* atomic = awaits_probe() ? nullptr : state_.requester.awaited();
  if (atomic == nullptr || !core::is_atomic(atomic->request.operation))
    return wire::kUnexpectedOpcode;
  const auto response = wire::AtomicResponse::parse(segment.payload);
  if (!response || response->id != atomic->response_sequence) return wire::kMalformedMessage;
  if (state_.requester.place_response(0, std::as_bytes(std::span{&response->original, 1}))) {
    ++state_.responses_received;
    state_.requester.report_response_complete();
  }
  return std::nullopt;
}

void Answers::take_terminate(const wire::Segment& segment) {
  if (state_.shared != nullptr) state_.shared->catch_up();
  // Only an initiator's first FPDU can be about the MPA exchange.
  const bool is_opening = !state_.peer_has_sent && !state_.is_initiator();
  const wire::Terminate terminate = wire::parse_terminate(
      segment.payload, is_opening ? wire::Phase::start_up : wire::Phase::streaming);
  state_.error = {.violation = terminate.violation, .terminate = trace::Direction::received};
  const std::optional<Status> status = status_of(terminate.violation);
  if (const auto position = status ? refused_by(terminate) : std::nullopt) {
    state_.requester.report_refused(*position, *status);
    state_.error->is_refusal = true;
  }
}

std::optional<std::uint64_t> Answers::refused_by(const wire::Terminate& terminate) const {
  core::Requester& requester = state_.requester;
  // Ours first answers everything that it did carry out, or says that it has stopped before it
  // could.
  if (state_.peer == Peer::ours)
    return requester.is_drained() || state_.peer_has_stopped ? std::nullopt
                                                             : std::optional{requester.oldest()};

  // Otherwise only a request that waits for a response can still say why it failed.
  const auto& offender = terminate.offender;
  if (!offender || wire::is_tagged(offender->opcode) ||
      wire::queue_of(offender->opcode) != wire::Queue::request) {
    return std::nullopt;
  }
  for (std::uint64_t position = requester.oldest(); position < requester.sent(); ++position) {
    const core::PostedSend& posted = requester.at(position);
    // siw does not quote the MSN faithfully, which leaves the oldest request to blame.
    if (core::awaits_response(posted.request.operation) &&
        (terminate.siw_layout || posted.response_sequence == offender->msn)) {
      return position;
    }
  }
  return std::nullopt;
}

}  // namespace iwarp::channels
