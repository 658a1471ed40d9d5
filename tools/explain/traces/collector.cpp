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
// For the last events of a queue pair's peer, and for its connection to be handed over first.
constexpr std::chrono::seconds kQueuePairDelay{5};

void learn_address(std::optional<std::string>& address, std::string_view text) {
  if (!text.empty() && text != trace::kNone && address != text) address = text;
}

bool is_troubled(const Process& process) {
  return !process.failed_verbs.empty() || !process.device_failures.empty();
}

// When it failed or was closed.
std::optional<Timestamp> over_since(const TracedQueuePair& queue_pair) {
  if (const auto closing = queue_pair.closing()) return closing->time;
  if (queue_pair.failures.empty()) return std::nullopt;
  return queue_pair.failures.front().time;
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
  for (const State state :
       {State::syn_sent, State::one_side_established, State::mpareq_sent, State::mparej_rcvd}) {
    if (end.entered(state)) return Role::initiator;
  }
  for (const State state :
       {State::syn_rcvd, State::established, State::mpareq_rcvd, State::accepting}) {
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
  const bool had_exited = nodes.process->exited_at.has_value();
  nodes.follower.add(*nodes.process, event);
  if (!had_exited && nodes.process->exited_at && is_troubled(*nodes.process))
    troubled_.push_back(nodes.process);
  follow_usage(event);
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
  follow_queue_pair(nodes, event);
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
    if (usage_.processes++ == 0) usage_.first_process = entry->second.process;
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

void Collector::follow_queue_pair(Nodes& nodes, const Event& event) {
  auto queue_pair = nodes.queue_pairs.add(event, nodes.process, queue_pairs_);
  if (!queue_pair || event.number("node") == 0) return;
  if (event.name() == "iwarp_cm:queue_pair" && event.text("purpose") == "announcement") {
    queue_pair->cm_id = {std::string{event.text("local")}, std::string{event.text("remote")}};
    return;
  }
  const auto end = nodes.ends.find(event.number("node"));
  if (end != nodes.ends.end() && end->second != nullptr && !end->second->own_queue_pair)
    end->second->own_queue_pair = std::move(queue_pair);
}

void Collector::follow_usage(const Event& event) {
  const std::string_view name = event.name();
  usage_.listened |= is_successful_call(event, "rdma_listen");
  usage_.made_queue_pair |= name == "iwarp_rdma:qp_create";
  usage_.used_datagrams |=
      name == "iwarp_rdma:first_datagram" ||
      (name == "iwarp_rdma:cm_event" && event.text("event") == "RDMA_CM_EVENT_MULTICAST_JOIN");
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
  for (auto& queue_pair : queue_pairs_) {
    queue_pair->observed_until = std::max(until, queue_pair->process->last_seen);
    queue_pair->is_due = true;
    evidence.queue_pairs.push_back(std::move(queue_pair));
  }
  std::ranges::move(troubled_, std::back_inserter(evidence.troubled));
  for (const auto& [key, nodes] : processes_) {
    if (!nodes.process->exited_at && is_troubled(*nodes.process))
      evidence.troubled.push_back(nodes.process);
  }
  evidence.usage.add(usage_);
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
  evidence.troubled = std::exchange(troubled_, {});
  hand_over_queue_pairs(evidence, now);
  forget_before(now - kLiveMemory);
}

// Each may be the peer of one that is due, so all go along.
void Collector::hand_over_queue_pairs(Evidence& evidence, Timestamp now) {
  bool is_any_due = !evidence.ends.empty();
  for (const auto& queue_pair : queue_pairs_) {
    queue_pair->observed_until = now;
    if (queue_pair->is_due || now - over_since(*queue_pair).value_or(now) < kQueuePairDelay)
      continue;
    is_any_due = queue_pair->is_due = true;
  }
  if (is_any_due) evidence.queue_pairs = queue_pairs_;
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
  const auto is_long_over = [&](const TracedQueuePair& queue_pair) {
    return queue_pair.is_due && over_since(queue_pair) < time;
  };
  std::erase_if(queue_pairs_, [&](const auto& queue_pair) { return is_long_over(*queue_pair); });
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    Nodes& nodes = entry->second;
    nodes.queue_pairs.forget_if(is_long_over);
    std::erase_if(nodes.listeners, [&](const auto& link) { return is_over(*link.second); });
    const bool is_idle =
        !in_use.contains(&nodes) && nodes.listeners.empty() && nodes.process->last_seen < time &&
        (nodes.process->exited_at || (nodes.ends.empty() && nodes.queue_pairs.empty()));
    entry = is_idle ? processes_.erase(entry) : std::next(entry);
  }
  std::erase_if(listeners_, is_over);
  std::erase_if(rds_, [&](const RdsEvent& event) { return event.time < time; });
}

}  // namespace iwarp::tools
