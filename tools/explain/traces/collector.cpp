#include "tools/explain/traces/collector.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "tools/common/words.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "tools/explain/traces/end_events.hpp"
#include "tools/explain/traces/rds_events.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

// How long a live session remembers a closed listener, RDS events, and ids that led to no
// connection.
constexpr std::chrono::minutes kLiveMemory{1};

void learn_address(std::optional<std::string>& address, std::string_view text) {
  if (!text.empty() && text != trace::kNone && address != text) address = text;
}

void follow_process(Process& process, const Event& event) {
  const std::string_view name = event.name();
  // A process is renamed by exec, after which it must open a device.
  if (process.name.empty() || event.number("node") == 0) {
    if (std::string own = event.process_name(); !own.empty()) process.name = std::move(own);
  }
  if (name == "iwarp_rdma:exit") process.exited_at = event.time();
  if (name == "iwarp_rdma:async_event" && event.number("node") == 0) {
    const std::string_view what = event.text("event");
    if (what == "IBV_EVENT_PORT_ERR" || what == "IBV_EVENT_DEVICE_FATAL") {
      process.device_failures.push_back({event.time(), std::string{what}});
    }
  }
  const auto thread = event.thread_id();
  if (!thread) return;
  if (name == "iwarp_rdma:wait_begin") {
    process.waits[*thread].push_back({event.time(), std::string{event.text("call")},
                                      static_cast<std::uint64_t>(event.number("node"))});
  } else if (name == "iwarp_rdma:wait_end") {
    if (std::vector<Wait>& waits = process.waits[*thread]; !waits.empty()) waits.pop_back();
  }
}

void pause(Listener& listener, Timestamp time, int error) {
  if (listener.pauses.empty() || listener.pauses.back().until) {
    listener.pauses.push_back({.from = time, .error = error});
  }
}

bool is_successful_call(const Event& event, std::string_view call) {
  return event.name() == "iwarp_rdma:cm_call" && event.text("call") == call && !event.flag("error");
}

// For an end whose first events are missing, as in a snapshot.
std::optional<Role> role_shown_by_states(const End& end) {
  for (const char* state : {"SYN_SENT", "ONE_SIDE_ESTABLISHED", "MPAREQ_SENT", "MPAREJ_RCVD"}) {
    if (end.entered(state)) return Role::initiator;
  }
  for (const char* state : {"SYN_RCVD", "ESTABLISHED", "MPAREQ_RCVD", "ACCEPTING"}) {
    if (end.entered(state)) return Role::responder;
  }
  return std::nullopt;
}

void add_to(Evidence& evidence, End end, Timestamp until) {
  end.observed_until = std::max(until, end.process->last_seen);
  evidence.ends.push_back(std::move(end));
}

Timestamp last_moment_of(const End& end) {
  return end.timeline.empty() ? Timestamp{} : end.timeline.back().time;
}

}  // namespace

void Collector::add(const Event& event) {
  Nodes& nodes = nodes_of(event);
  nodes.process->last_seen = event.time();
  if (event.is_per_message()) return;
  follow_process(*nodes.process, event);
  follow_listener(nodes, event);
  if (auto rds = read_rds_event(event, nodes.process)) rds_.push_back(std::move(*rds));

  if (event.name() == "iwarp_cm:note" && event.number("node") == 0) {
    if (nodes.kinds_noted.emplace(event.text("kind")).second) {
      notes_.push_back(read_note(event, nodes.process));
    }
    return;
  }

  const EndHandler handle = end_handler_for(event.name());
  if (End* end = handle != nullptr ? end_of(nodes, event) : nullptr) {
    learn_address(end->local, event.text("local"));
    learn_address(end->remote, event.text("remote"));
    const bool is_first_state = end->visits.empty() && event.name() == "iwarp_cm:transition";
    if (is_first_state && !starts_a_node(event)) {
      record_note(*end, "its trace begins in mid-connection");
    }
    handle(*end, event);
    if (!end->role) end->role = role_shown_by_states(*end);
  }
  if (event.name() == "iwarp_cm:node_released") release(nodes, event.number("node"));
}

Collector::Nodes& Collector::nodes_of(const Event& event) {
  const std::optional<std::int64_t> id = event.process_id();
  const std::tuple key{event.trace_id(), id.value_or(-1), id ? "" : event.text("local"),
                       id ? "" : event.text("remote")};
  auto entry = processes_.find(key);
  if (entry == processes_.end()) {
    entry = processes_.try_emplace(ProcessKey{key}).first;
    Process& process = *entry->second.process;
    process.id = id;
    process.fully_traced = process.id && event.session_records("iwarp_rdma:exit") &&
                           event.session_records("iwarp_rdma:ack") &&
                           event.session_records("iwarp_rdma:wait_end");
  }
  return entry->second;
}

End* Collector::end_of(Nodes& nodes, const Event& event) {
  const std::int64_t node = event.number("node");
  const auto [entry, is_new] = nodes.ends.try_emplace(node);
  End*& end = entry->second;
  // Process ids come round again, and exec starts the numbering anew.
  const bool is_reborn = !is_new && (end == nullptr || !end->visits.empty()) &&
                         event.name() == "iwarp_cm:transition" && starts_a_node(event);
  if (is_new || is_reborn) {
    Entry& added = ends_.emplace_back();
    added.nodes = &nodes;
    end = &added.end;
    end->clock = event.clock();
    end->process = nodes.process;
    end->node = static_cast<std::uint64_t>(node);
    nodes.released.erase(node);
  }
  return end;
}

void Collector::follow_listener(Nodes& nodes, const Event& event) {
  const std::string_view name = event.name();
  const bool takes_one = name == "iwarp_cm:listener_matched";
  const std::int64_t node = event.number(takes_one ? "listener" : "node");
  if (name == "iwarp_cm:listen" ||
      (is_successful_call(event, "rdma_listen") && !nodes.listeners.contains(node))) {
    listeners_.push_back({.address = std::string{event.text("local")},
                          .clock = std::string{event.clock()},
                          .process = nodes.process,
                          .opened_at = event.time(),
                          .backlog = static_cast<std::uint32_t>(event.number("backlog"))});
    nodes.listeners[node] = &listeners_.back();
  }
  const auto entry = nodes.listeners.find(node);
  if (entry == nodes.listeners.end()) return;
  Listener& listener = *entry->second;
  if (name == "iwarp_cm:backlog_full" || name == "iwarp_cm:socket_error") {
    pause(listener, event.time(), static_cast<int>(event.number("error")));
  } else if (takes_one && !listener.pauses.empty() && !listener.pauses.back().until) {
    listener.pauses.back().until = event.time();
  } else if (name == "iwarp_cm:listener_closed" || is_successful_call(event, "rdma_destroy_id")) {
    if (!listener.closed_at) listener.closed_at = event.time();
  }
}

void Collector::distrust() {
  for (auto& [key, nodes] : processes_) nodes.process->fully_traced = false;
}

void Collector::forget_what_is_pending() {
  for (auto& [key, nodes] : processes_) nodes.process->waits.clear();
  for (Entry& entry : ends_) entry.end.application.unacknowledged.clear();
}

void Collector::finish(Evidence& evidence, Timestamp until) && {
  std::uint64_t without_role = 0;
  if (evidence.ends.empty()) evidence.ends.reserve(ends_.size());
  for (; !ends_.empty(); ends_.pop_front()) {
    End& end = ends_.front().end;
    if (end.role) {
      add_to(evidence, std::move(end), until);
    } else if (!end.visits.empty()) {
      ++without_role;
    }
  }
  if (without_role > 0) {
    evidence.gaps.flaws.push_back("A trace shows only the last steps of " +
                                  counted(without_role, "end") + " of connections, not listed.");
  }
  std::ranges::move(listeners_, std::back_inserter(evidence.listeners));
  std::ranges::move(rds_, std::back_inserter(evidence.rds));
  std::ranges::move(notes_, std::back_inserter(evidence.notes));
}

std::vector<const End*> Collector::ends() const {
  std::vector<const End*> with_role;
  for (const Entry& entry : ends_) {
    if (entry.end.role) with_role.push_back(&entry.end);
  }
  return with_role;
}

void Collector::hand_over(const std::unordered_set<const End*>& chosen, Evidence& evidence,
                          Timestamp now) {
  for (auto entry = ends_.begin(); entry != ends_.end();) {
    if (!chosen.contains(&entry->end)) {
      ++entry;
      continue;
    }
    unlink(*entry);
    add_to(evidence, std::move(entry->end), now);
    entry = ends_.erase(entry);
  }
  std::ranges::copy(listeners_, std::back_inserter(evidence.listeners));
  if (!chosen.empty()) evidence.rds = rds_;
  evidence.notes = std::exchange(notes_, {});
  forget_before(now - kLiveMemory);
}

void Collector::release(Nodes& nodes, std::int64_t node) {
  const auto entry = nodes.ends.find(node);
  if (entry == nodes.ends.end()) return;
  if (entry->second == nullptr) {
    nodes.ends.erase(entry);
  } else {
    nodes.released.insert(node);
  }
}

// A node that may have more to say keeps its entry, so that it does not become a second end.
void Collector::unlink(const Entry& entry) {
  const End& end = entry.end;
  const auto link = entry.nodes->ends.find(static_cast<std::int64_t>(end.node));
  if (link == entry.nodes->ends.end() || link->second != &end) return;
  const bool is_released = entry.nodes->released.erase(link->first) > 0;
  if (is_released || !end.role || end.node == 0 ||
      (!end.shows_protocol() && end.application.destroyed_at)) {
    entry.nodes->ends.erase(link);
  } else {
    link->second = nullptr;
  }
}

void Collector::forget_before(Timestamp time) {
  std::unordered_set<const Nodes*> in_use;
  std::erase_if(ends_, [&](const Entry& entry) {
    const bool is_stale = !entry.end.role && last_moment_of(entry.end) < time;
    if (is_stale) {
      unlink(entry);
    } else {
      in_use.insert(entry.nodes);
    }
    return is_stale;
  });
  const auto is_over = [&](const Listener& listener) {
    return listener.closed_at.value_or(listener.process->exited_at.value_or(time)) < time;
  };
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    Nodes& nodes = entry->second;
    std::erase_if(nodes.listeners, [&](const auto& link) { return is_over(*link.second); });
    const bool is_idle = !in_use.contains(&nodes) && nodes.listeners.empty() &&
                         nodes.process->last_seen < time &&
                         (nodes.process->exited_at || nodes.ends.empty());
    entry = is_idle ? processes_.erase(entry) : std::next(entry);
  }
  std::erase_if(listeners_, is_over);
  std::erase_if(rds_, [&](const RdsEvent& event) { return event.time < time; });
}

}  // namespace iwarp::tools
