#include "tools/explain/diagnosis/program_view.hpp"

#include <algorithm>
#include <cerrno>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {
namespace {

// InfiniBand and RoCE give reasons for a rejection where iWARP gives an errno value.
constexpr int kNoSuchService = 8;
constexpr int kConsumerReject = 28;

Outcome outcome_of_error(int error) {
  switch (error) {
    case ECONNREFUSED: return Outcome::refused;
    case ECONNRESET: return Outcome::reset;
    case ETIMEDOUT: return Outcome::timed_out;
    case EHOSTUNREACH:
    case ENETUNREACH: return Outcome::unreachable;
    default: return Outcome::local_error;
  }
}

Outcome outcome_of_rejection(const ProgramEvent& event) {
  if (event.status == kNoSuchService) return Outcome::refused;
  if (event.status == kConsumerReject || !event.private_data.empty()) return Outcome::rejected;
  return event.status < 0 ? outcome_of_error(-event.status) : Outcome::rejected;
}

// Empty for an event that is no failure.
Named<Outcome> outcome_of_event(const ProgramEvent& event) {
  const std::string& name = event.name;
  if (name == "RDMA_CM_EVENT_REJECTED") return outcome_of_rejection(event);
  if (name == "RDMA_CM_EVENT_ADDR_ERROR" || name == "RDMA_CM_EVENT_ROUTE_ERROR") {
    return Outcome::unreachable;
  }
  if (name == "RDMA_CM_EVENT_UNREACHABLE") {
    return event.status == -ETIMEDOUT ? Outcome::timed_out : Outcome::unreachable;
  }
  if (name == "RDMA_CM_EVENT_CONNECT_ERROR") {
    return event.status == -ECONNRESET || event.status == -ETIMEDOUT
               ? outcome_of_error(-event.status)
               : Outcome::protocol_error;
  }
  return name == "RDMA_CM_EVENT_DEVICE_REMOVAL" ? Outcome::local_error : Named<Outcome>{};
}

}  // namespace

Named<Outcome> outcome_told_to(const End& end) {
  if (end.application.rejected) return Outcome::rejected;
  if (const ProgramEvent* event = failure_event(end)) return outcome_of_event(*event);
  if (queue_pair_failure(end) != nullptr) return Outcome::terminated;
  if (end.purpose == Purpose::by_hand || end.event("RDMA_CM_EVENT_ESTABLISHED") != nullptr)
    return ended_at(end) ? Outcome::closed : Outcome::open;
  if (const FailedCall* failed = failed_set_up_call(end)) return outcome_of_error(failed->error);
  return {};
}

int weight_of_outcome(const Named<Outcome>& outcome) {
  if (!outcome) return 0;
  if (outcome == Outcome::open) return 1;
  if (outcome == Outcome::closed) return 2;
  // These two are also what a program is told of its peer's rejection.
  return outcome == Outcome::reset || outcome == Outcome::refused ? 3 : 4;
}

const ProgramEvent* failure_event(const End& end) {
  const std::vector<ProgramEvent>& events = end.application.events;
  const auto found = std::ranges::find_if(
      events, [](const ProgramEvent& event) { return bool{outcome_of_event(event)}; });
  return found == events.end() ? nullptr : &*found;
}

const FailedCall* failed_set_up_call(const End& end) {
  const std::vector<FailedCall>& calls = end.application.failed_calls;
  const auto found = std::ranges::find_if(calls, [](const FailedCall& failed) {
    return failed.call != "rdma_disconnect" && failed.call != "rdma_set_option" &&
           failed.call != "rdma_notify" && failed.error != EINTR;
  });
  return found == calls.end() ? nullptr : &*found;
}

const ProgramEvent* queue_pair_failure(const End& end) {
  const std::vector<ProgramEvent>& events = end.application.events;
  auto found = std::ranges::find_if(events, &ProgramEvent::is_completion);
  if (found == events.end())
    found = std::ranges::find_if(events, &ProgramEvent::is_queue_pair_failure);
  return found == events.end() ? nullptr : &*found;
}

std::optional<Timestamp> ended_at(const End& end) {
  if (end.end_status) return end.end_status->time;
  if (end.shows_protocol()) return std::nullopt;
  for (const ProgramEvent& event : end.application.events) {
    if (event.name == "RDMA_CM_EVENT_DISCONNECTED" || outcome_of_event(event)) {
      return event.time;
    }
  }
  if (const FailedCall* failed = failed_set_up_call(end)) return failed->time;
  if (end.application.disconnects > 0) return end.timeline.back().time;
  if (end.application.destroyed_at || !end.process) return end.application.destroyed_at;
  return end.process->exited_at;
}

}  // namespace iwarp::tools
