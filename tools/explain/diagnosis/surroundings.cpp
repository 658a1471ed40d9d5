#include "tools/explain/diagnosis/surroundings.hpp"

#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"

namespace iwarp::tools {
namespace {

std::string_view port_part(std::string_view address) {
  return address.substr(address.rfind(':') + 1);
}

// A wildcard of IPv6 takes IPv4 too, unless its program says otherwise.
bool takes(const Listener& listener, std::string_view address) {
  return listener.address == address || listener.address.starts_with("[::]:") ||
         (listener.address.starts_with("0.0.0.0:") && !address.starts_with('['));
}

void add_end(Surroundings::Activity& activity, const End& end) {
  if (end.node == 0 && !end.faults.empty()) {
    activity.failed_verbs = &end;
    return;
  }
  if (end.shows_protocol() || end.connected_at) {
    activity.last_success = std::max(activity.last_success, end.timeline.back().time);
  }
  const std::optional<Timestamp> ended = ended_at(end);
  if (!ended) {
    activity.has_open_connection = true;
  } else if (activity.last_to_end == nullptr || *ended > *ended_at(*activity.last_to_end)) {
    activity.last_to_end = &end;
  }
}

}  // namespace

Surroundings::Surroundings(std::span<const Connection> connections,
                           std::span<const Listener> listeners) {
  for (const Listener& listener : listeners) {
    by_port_.emplace(port_part(listener.address), &listener);
    Activity& activity = activity_[listener.process.get()];
    activity.has_open_listener |= !listener.closed_at;
    activity.last_listener_closed = std::max(activity.last_listener_closed, listener.closed_at);
    activity.last_success = std::max(activity.last_success, listener.opened_at);
  }
  for (const Connection& connection : connections) {
    for (const End* end : connection.ends()) {
      if (end->process && !end->timeline.empty()) add_end(activity_[end->process.get()], *end);
    }
  }
}

std::vector<const Listener*> Surroundings::listeners_on_port_of(const std::string& address) const {
  std::vector<const Listener*> found;
  for (auto [entry, last] = by_port_.equal_range(port_part(address)); entry != last; ++entry) {
    found.push_back(entry->second);
  }
  std::ranges::sort(found, {}, &Listener::opened_at);
  return found;
}

std::vector<const Listener*> Surroundings::listeners_for(const std::string& address) const {
  std::vector<const Listener*> found = listeners_on_port_of(address);
  std::erase_if(found, [&](const Listener* listener) { return !takes(*listener, address); });
  return found;
}

Surroundings::Activity Surroundings::activity_of(const Process& process) const {
  const auto found = activity_.find(&process);
  return found == activity_.end() ? Activity{} : found->second;
}

}  // namespace iwarp::tools
