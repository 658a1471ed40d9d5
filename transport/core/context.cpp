#include "transport/core/context.hpp"

#include "trace/rdma_events.hpp"
#include "transport/core/queues/verbs_values.hpp"

namespace iwarp::core {

bool Context::allows(Habit habit) {
  if (noted.has(habit)) return !profile().refused.has(habit);
  noted.add(habit);
  return profile().allows(habit, subject);
}

void Context::raise(ibv_event_type event) const {
  trace::async_event(subject, number, event);
  if (on_event) on_event(event);
}

bool Context::complete(CompletionSource& source, WorkCompletion completion, std::uint64_t retires) {
  completion.queue_pair = number;
  completion.context = user_context;
  trace::completion(subject,
                    {number, completion.id, name_of(completion.operation), completion.length},
                    to_verbs(completion.status));
  if (source.push(completion, retires)) return true;
  fail(Stop::overflow);
  return false;
}

}  // namespace iwarp::core
