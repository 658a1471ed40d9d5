#include "transport/dropin/verbs/stand_in.hpp"

#include "trace/cm_events.hpp"
#include "transport/dropin/front.hpp"

namespace iwarp::dropin {

std::shared_ptr<device::QueuePair> stand_in_for_queue_pair(std::uint32_t number) {
  if (number == 0) throw_error(EINVAL, "no queue pair is named");
  trace::note({}, trace::Note::no_such_queue_pair);
  if (the_adapter()->options().strict) throw_error(EINVAL, "no queue pair has that number");
  const auto completions = std::make_shared<device::CompletionQueue>(1);
  return std::make_shared<device::QueuePair>(
      device::QueuePair::Setup{.domain = std::make_shared<device::Domain>(the_adapter()),
                               .send_completions = completions,
                               .receive_completions = completions,
                               .sizes = {1, 1, 1, 1, 0},
                               .on_event = [](ibv_event_type) {}});
}

}  // namespace iwarp::dropin
