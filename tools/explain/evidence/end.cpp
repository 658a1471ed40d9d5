#include "tools/explain/evidence/end.hpp"

#include <algorithm>

namespace iwarp::tools {

bool End::was_established() const {
  return entered("OFFLOADED") || (fate && fate->state == "OFFLOADED") ||
         event("RDMA_CM_EVENT_ESTABLISHED") != nullptr;
}

std::optional<Timestamp> End::entered(std::string_view state) const {
  const auto visit = std::ranges::find(visits.rbegin(), visits.rend(), state, &Visit::state);
  if (visit == visits.rend()) return std::nullopt;
  return visit->entered;
}

std::string_view End::last_state() const {
  return visits.empty() ? std::string_view{} : visits.back().state;
}

const ProgramEvent* End::event(std::string_view name) const {
  const auto found = std::ranges::find(application.events, name, &ProgramEvent::name);
  return found == application.events.end() ? nullptr : &*found;
}

}  // namespace iwarp::tools
