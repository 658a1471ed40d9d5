#include "transport/channels/iwarp/stream_state.hpp"

namespace iwarp::channels {
namespace {

using core::Denial;
using core::Verdict;

// DDP checks where a Write goes, its right included (RFC 5041 section 7.2).
wire::Violation sink_violation(Denial denial) {
  switch (denial) {
    case Denial::foreign: return wire::kSinkStagForeign;
    case Denial::wraps: return wire::kSinkOffsetWraps;
    case Denial::out_of_bounds: return wire::kSinkOutOfBounds;
    default: return wire::kSinkStagInvalid;
  }
}

// RDMAP checks the source of a Read and the target of an atomic.
wire::Violation source_violation(Denial denial) {
  switch (denial) {
    case Denial::foreign: return wire::kSourceStagForeign;
    case Denial::no_right: return wire::kAccessDenied;
    case Denial::wraps: return wire::kSourceOffsetWraps;
    case Denial::out_of_bounds: return wire::kSourceOutOfBounds;
    default: return wire::kSourceStagInvalid;
  }
}

wire::Violation violation_of(const Verdict& verdict, wire::Opcode opcode) {
  switch (verdict.kind) {
    case Verdict::no_receive: return wire::kNoBuffer;
    case Verdict::too_long: return wire::kMessageTooLong;
    case Verdict::wrong_mtu:
    case Verdict::misaligned: return wire::kStreamFailure;
    case Verdict::not_invalidated:
      return verdict.denial == Denial::invalid_stag ? wire::kCannotInvalidate
                                                    : wire::kInvalidationDenied;
    case Verdict::denied:
      return opcode == wire::Opcode::write ? sink_violation(verdict.denial)
                                           : source_violation(verdict.denial);
    default: return wire::kLocalFailure;
  }
}

}  // namespace

// A program that has polled for its last completion may next watch its memory for a Write, which
// only the engine's thread can then place. But waking that one is a waste, and takes a core, if the
// program goes on polling. So it is done less and less, until that thread does place a Write.
void StreamState::hand_over_if_due(const progress::Waker& waker, bool has_news,
                                   std::uint64_t oldest) {
  if (has_news) {
    if (progress::is_engine_thread()) hand_overs.reset();
    return;
  }
  if (requester.oldest() == oldest || !requester.is_drained() || !hand_overs.is_due()) return;
  hand_overs.was_in_vain();
  requester.completion_queue().hand_over_after_next();
  waker.resume_thread();
}

[[gnu::noinline]] void StreamState::fail(wire::Violation violation, Bytes offender) {
  if (!error) error = {.violation = violation, .offender = {offender.begin(), offender.end()}};
}

[[gnu::noinline]] void StreamState::refuse(const Verdict& verdict, wire::Opcode opcode,
                                           Bytes offender) {
  error = {.violation = violation_of(verdict, opcode),
           .is_refusal = true,
           .offender = {offender.begin(), offender.end()}};
}

std::optional<Status> status_of(wire::Violation violation) {
  if (violation.layer >= wire::Violation::mpa) return std::nullopt;
  if (wire::is_protection_error(violation) || violation == wire::kCannotInvalidate)
    return Status::remote_access_error;
  return violation.type == 0 ? Status::remote_operation_error : Status::remote_invalid_request;
}

}  // namespace iwarp::channels
