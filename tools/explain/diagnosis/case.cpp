#include "tools/explain/diagnosis/case.hpp"

#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"

namespace iwarp::tools {

Case::Case(const Connection& of, const Surroundings& in)
    : connection{of},
      surroundings{in},
      initiator{of.end(Role::initiator)},
      responder{of.end(Role::responder)},
      request{of.find(&End::request)},
      reply{of.find(&End::reply)},
      witness{of.witness()} {
  if (witness != nullptr) {
    outcome = witness->fate->outcome;
    return;
  }
  outcome = kUnknown;
  for (const End* end : of.ends()) {
    const std::string_view told = end->shows_protocol() ? "open" : outcome_told_to(*end);
    if (weight_of_outcome(told) > weight_of_outcome(outcome)) {
      outcome = told;
      witness = told == "open" ? nullptr : end;
    }
  }
}

bool Case::was_established() const {
  return std::ranges::any_of(connection.ends(), &End::was_established);
}

bool Case::initiator_gave_up() const {
  if (initiator == nullptr) return false;
  if (!initiator->shows_protocol()) return outcome_told_to(*initiator) == "timed_out";
  const std::optional<Fate>& fate = initiator->fate;
  return fate && fate->state != "OFFLOADED" &&
         (fate->outcome == "timed_out" || fate->outcome == "local_error");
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
