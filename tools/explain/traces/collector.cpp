#include "tools/explain/traces/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "tools/explain/traces/end_events.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

void learn_address(std::optional<std::string>& address, std::string_view text) {
  if (!text.empty() && text != trace::kNone && address != text) address = text;
}

// Without process ids, the addresses are all that tells two processes' nodes apart.
std::string process_key(const Event& event) {
  if (const auto id = event.process_id()) return std::to_string(*id);
  return fmt::format("{} {}", event.text("local"), event.text("remote"));
}

void follow_process(Process& process, const Event& event) {
  const std::string_view name = event.name();
  process.last_seen = event.time();
  if (!event.process_name().empty()) process.name = event.process_name();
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
    process.waits[*thread].push_back(
        {event.time(), std::string{event.text("call")}, std::uint64_t(event.number("node"))});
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

}  // namespace

void Collector::add(const Event& event) {
  if (!event.name().starts_with("iwarp_")) return;
  last_event_ = std::max(last_event_, event.time());
  Nodes& nodes = nodes_of(event);
  follow_process(*nodes.process, event);
  follow_listener(nodes, event);

  const EndHandler handle = end_handler_for(event.name());
  if (handle == nullptr) return;
  End& end = end_of(nodes, event);
  learn_address(end.local, event.text("local"));
  learn_address(end.remote, event.text("remote"));
  handle(end, event);
}

Collector::Nodes& Collector::nodes_of(const Event& event) {
  const auto [entry, is_new] =
      processes_.try_emplace({std::string{event.trace_id()}, process_key(event)});
  if (is_new) {
    Process& process = *entry->second.process;
    process.id = event.process_id();
    process.fully_traced = process.id && event.session_records("iwarp_rdma:exit") &&
                           event.session_records("iwarp_rdma:ack") &&
                           event.session_records("iwarp_rdma:wait_end");
  }
  return entry->second;
}

End& Collector::end_of(Nodes& nodes, const Event& event) {
  const std::int64_t node = event.number("node");
  const auto [entry, is_new] = nodes.ends.try_emplace(node, ends_.size());
  // Process ids come round again, and exec starts the numbering anew.
  const bool is_reborn = !is_new && !ends_[entry->second].visits.empty() &&
                         event.name() == "iwarp_cm:transition" && starts_a_node(event);
  if (is_new || is_reborn) {
    entry->second = ends_.size();
    ends_.push_back({.process = nodes.process, .node = std::uint64_t(node)});
  }
  return ends_[entry->second];
}

void Collector::follow_listener(Nodes& nodes, const Event& event) {
  const std::string_view name = event.name();
  const bool takes_one = name == "iwarp_cm:listener_matched";
  const std::int64_t node = event.number(takes_one ? "listener" : "node");
  if (name == "iwarp_cm:listen" ||
      (is_successful_call(event, "rdma_listen") && !nodes.listeners.contains(node))) {
    nodes.listeners[node] = listeners_.size();
    listeners_.push_back({.address = std::string{event.text("local")},
                          .process = nodes.process,
                          .opened_at = event.time(),
                          .backlog = static_cast<std::uint32_t>(event.number("backlog"))});
  }
  const auto entry = nodes.listeners.find(node);
  if (entry == nodes.listeners.end()) return;
  Listener& listener = listeners_[entry->second];
  if (name == "iwarp_cm:backlog_full" || name == "iwarp_cm:socket_error") {
    pause(listener, event.time(), static_cast<int>(event.number("error")));
  } else if (takes_one && !listener.pauses.empty() && !listener.pauses.back().until) {
    listener.pauses.back().until = event.time();
  } else if (name == "iwarp_cm:listener_closed" || is_successful_call(event, "rdma_destroy_id")) {
    if (!listener.closed_at) listener.closed_at = event.time();
  }
}

void Collector::finish(Evidence& evidence) && {
  for (End& end : ends_) {
    end.observed_until = last_event_;
    if (end.role) evidence.ends.push_back(std::move(end));
  }
  std::ranges::move(listeners_, std::back_inserter(evidence.listeners));
}

}  // namespace iwarp::tools
