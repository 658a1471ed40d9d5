#include "tools/explain/evidence/end.hpp"

#include <algorithm>

#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools {

bool ProgramEvent::is_queue_pair_failure() const {
  if (is_completion()) return completion_status() != IBV_WC_WR_FLUSH_ERR;
  return name == "IBV_EVENT_QP_FATAL" || name == "IBV_EVENT_QP_REQ_ERR" ||
         name == "IBV_EVENT_QP_ACCESS_ERR";
}

Named<ibv_wc_status> ProgramEvent::completion_status() const {
  return is_completion() ? Named<ibv_wc_status>{name} : Named<ibv_wc_status>{};
}

bool End::was_established() const {
  if (purpose == Purpose::by_hand && !shows_protocol())
    return own_queue_pair && own_queue_pair->ready_at;
  return entered(State::offloaded) || (end_status && end_status->state == State::offloaded) ||
         event("RDMA_CM_EVENT_ESTABLISHED") != nullptr;
}

std::optional<Timestamp> End::entered(State state) const {
  const auto visit = std::ranges::find(visits.rbegin(), visits.rend(), Named{state}, &Visit::state);
  if (visit == visits.rend()) return std::nullopt;
  return visit->entered;
}

Named<State> End::last_state() const {
  return visits.empty() ? Named<State>{} : visits.back().state;
}

const ProgramEvent* End::event(std::string_view name) const {
  const auto found = std::ranges::find(application.events, name, &ProgramEvent::name);
  return found == application.events.end() ? nullptr : &*found;
}

}  // namespace iwarp::tools
