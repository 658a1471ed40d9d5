// Programs that are stuck. A thread that is merely waiting when its process exits is not.
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

constexpr std::string_view kRequestEvent = "RDMA_CM_EVENT_CONNECT_REQUEST";

bool never_exited(const End& end) {
  return end.process && end.process->fully_traced && !end.process->exited_at;
}

bool has_lasted(const End& end, Timestamp since) { return end.observed_until - since >= kLongWait; }

// The outermost call that a thread has been in for long, and that `matches`.
template <typename Matches>
const Wait* lasting_wait(const End& end, Matches matches) {
  for (const auto& [thread, waits] : end.process->waits) {
    if (!waits.empty() && has_lasted(end, waits.front().since) && matches(waits.front())) {
      return &waits.front();
    }
  }
  return nullptr;
}

// The software device sees the call begin, and the tracer sees it not end.
bool is_being_destroyed(const End& end) {
  const std::optional<Timestamp> began = end.application.destroyed_at;
  return (began && has_lasted(end, *began)) ||
         lasting_wait(end, [&](const Wait& wait) {
           return wait.node == end.node && wait.call.starts_with("rdma_destroy");
         }) != nullptr;
}

// A request counts against the listener's id.
bool listener_is_being_destroyed(const End& end, const Surroundings::Activity& activity) {
  const std::optional<Timestamp> began = activity.last_listener_closed;
  const ProgramEvent* request = end.event(kRequestEvent);
  return began && request != nullptr && *began >= request->time && has_lasted(end, *began);
}

}  // namespace

Verdict event_not_acknowledged(const Case& c) {
  for (const End* end : c.connection.ends()) {
    if (!never_exited(*end)) continue;
    const Surroundings::Activity activity = c.surroundings.activity_of(*end->process);
    for (const std::string& event : end->application.unacknowledged) {
      const bool blocks = event == kRequestEvent ? listener_is_being_destroyed(*end, activity)
                                                 : is_being_destroyed(*end);
      if (!blocks) continue;
      return Finding{fmt::format("{} hangs in rdma_destroy_id, because it never acknowledged {}",
                                 c.who(*end), event),
                     "Call rdma_ack_cm_event for every event, before its id is destroyed."};
    }
    const Wait* wait =
        lasting_wait(*end, [](const Wait& any) { return any.call.starts_with("ibv_destroy"); });
    if (wait != nullptr && activity.last_to_end == end) {
      return Finding{
          fmt::format("{} hangs in {}, because it never acknowledged an event", c.who(*end),
                      wait->call),
          "Call ibv_ack_cq_events for every ibv_get_cq_event, and ibv_ack_async_event for "
          "every asynchronous event."};
    }
  }
  return std::nullopt;
}

Verdict wait_after_end(const Case& c) {
  for (const End* end : c.connection.ends()) {
    // A program that has destroyed the id knows, and waits for something else.
    if (!never_exited(*end) || end->application.destroyed_at) continue;
    const Surroundings::Activity activity = c.surroundings.activity_of(*end->process);
    if (activity.last_to_end != end || activity.has_open_connection ||
        !has_lasted(*end, *ended_at(*end))) {
      continue;
    }
    const Wait* wait =
        lasting_wait(*end, [](const Wait& any) { return any.call == "ibv_get_cq_event"; });
    if (wait == nullptr && !activity.has_open_listener) {
      wait = lasting_wait(*end, [](const Wait& any) { return any.call.starts_with("rdma_"); });
    }
    if (wait == nullptr) continue;
    return Finding{
        fmt::format("{} was still waiting in {} {} after its last connection had ended",
                    c.who(*end), wait->call, duration_text(end->observed_until - *ended_at(*end))),
        "Nothing more will come. Stop waiting on RDMA_CM_EVENT_DISCONNECTED or on the first "
        "flushed completion."};
  }
  return std::nullopt;
}

}  // namespace iwarp::tools::rules
