#include "transport/core/context.hpp"

#include "trace/rdma_events.hpp"

namespace iwarp::core {

[[gnu::noinline]] bool Context::allows(Habit habit) {
  if (noted.has(habit)) return !profile().refused.has(habit);
  noted.add(habit);
  return profile().allows(habit, trace_id);
}

[[gnu::noinline]] void Context::raise(ibv_event_type event) const {
  trace::async_event(trace_id, number, event);
  if (on_event) on_event(event);
}

}  // namespace iwarp::core
