#include "tools/explain/diagnosis/case.hpp"

#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"

namespace iwarp::tools {
namespace {

std::vector<QueuePairFailure> failures_of(const Connection& connection) {
  std::vector<QueuePairFailure> failures;
  for (const End* end : connection.ends()) {
    if (const ProgramEvent* event = queue_pair_failure(*end)) failures.push_back({end, event});
  }
  std::ranges::sort(failures, {}, [&](const QueuePairFailure& failure) {
    return std::pair{!failure.event->is_completion(),
                     connection.aligned(*failure.end, failure.event->time)};
  });
  return failures;
}

}  // namespace

Case::Case(const Connection& of, const Surroundings& in)
    : connection{of},
      surroundings{in},
      initiator{of.end(Role::initiator)},
      responder{of.end(Role::responder)},
      request{of.find(&End::request)},
      reply{of.find(&End::reply)},
      witness{of.witness()},
      failures{failures_of(of)} {
  if (witness != nullptr) {
    outcome = witness->end_status->outcome;
    // By hand there is no connection to lose: however the peer left, only a request can fail.
    const auto has_faults = [](const End* end) { return !end->faults.empty(); };
    if (of.is_by_hand() && failures.empty() && !of.terminated_by() &&
        std::ranges::none_of(of.ends(), has_faults)) {
      outcome = Outcome::closed;
    }
    return;
  }
  for (const End* end : of.ends()) {
    const Named<Outcome> told = end->shows_protocol() ? Outcome::open : outcome_told_to(*end);
    if (weight_of_outcome(told) > weight_of_outcome(outcome)) {
      outcome = told;
      witness = told == Outcome::open ? nullptr : end;
    }
  }
}

const QueuePairFailure* Case::failure_with(ibv_wc_status status) const {
  const auto found = std::ranges::find_if(failures, [status](const QueuePairFailure& failure) {
    return failure.event->completion_status() == status;
  });
  return found == failures.end() ? nullptr : &*found;
}

bool Case::was_established() const {
  return std::ranges::any_of(connection.ends(), &End::was_established);
}

bool Case::initiator_gave_up() const {
  if (initiator == nullptr) return false;
  if (!initiator->shows_protocol()) return outcome_told_to(*initiator) == Outcome::timed_out;
  const std::optional<EndStatus>& end_status = initiator->end_status;
  return end_status && end_status->state != State::offloaded &&
         (end_status->outcome == Outcome::timed_out || end_status->outcome == Outcome::local_error);
}

std::string Case::who(Role role) const {
  std::string text = std::string{"the "} + name_of(role);
  const End* end = connection.end(role);
  if (end != nullptr && end->process && end->process->id) text += ' ' + end->process->label();
  return text;
}

std::string Case::responder_address() const {
  return connection.address_of(Role::responder).value_or("an unknown address");
}

}  // namespace iwarp::tools
