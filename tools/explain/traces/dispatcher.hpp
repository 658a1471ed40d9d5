// Turns libbabeltrace2's messages into events and counts of what was lost.
#pragma once

#include <babeltrace2/babeltrace.h>

#include <functional>
#include <optional>
#include <unordered_map>

#include "tools/explain/evidence/evidence.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

using EventHandler = std::function<void(const Event&)>;

// Of an event, of a packet's start or end, or of a live stream's word that it was idle until then.
std::optional<Timestamp> time_of(const bt_message* message);

class Dispatcher {
 public:
  // Only the events of iwarp's providers are handled.
  Dispatcher(EventHandler handle, Gaps& gaps) : handle_{std::move(handle)}, gaps_{gaps} {}

  void take(const bt_message* message, Timestamp time);

 private:
  EventHandler handle_;
  Gaps& gaps_;
  std::unordered_map<const bt_event_class*, EventType> types_;
};

}  // namespace iwarp::tools
