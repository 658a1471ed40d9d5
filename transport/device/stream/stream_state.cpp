#include "transport/device/stream/stream_state.hpp"

namespace iwarp::device {

void StreamState::fail(wire::Violation violation, Bytes offender) {
  if (!fault) fault = Fault{.violation = violation, .offender = {offender.begin(), offender.end()}};
}

void StreamState::note(trace::Note note) {
  const std::uint32_t bit = 1U << static_cast<unsigned>(note);
  if ((notes_given & bit) == 0) trace::note(queues.subject, note);
  notes_given |= bit;
}

void StreamState::complete_sends() {
  while (queues.sends.head() < handed_over && awaited() == nullptr) queues.complete_send();
}

PostedSend* StreamState::awaited() {
  if (queues.sends.head() >= handed_over) return nullptr;
  PostedSend& oldest = queues.sends.at(queues.sends.head());
  return oldest.is_answered() ? &oldest : nullptr;
}

wire::Violation request_violation(Denial denial) {
  switch (denial) {
    case Denial::foreign: return wire::kSourceStagForeign;
    case Denial::no_right: return wire::kAccessDenied;
    case Denial::wraps: return wire::kSourceOffsetWraps;
    case Denial::out_of_bounds: return wire::kSourceOutOfBounds;
    default: return wire::kSourceStagInvalid;
  }
}

}  // namespace iwarp::device
