// Sorts the events of traces by process, listener and end of a connection.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "tools/explain/evidence/evidence.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

class Collector {
 public:
  // Events of one process must come in order of time. Unknown events are passed over.
  void add(const Event& event);
  // Adds the ends and the listeners.
  void finish(Evidence& evidence) &&;

 private:
  // Node numbers are unique only within a process.
  struct Nodes {
    std::shared_ptr<Process> process = std::make_shared<Process>();
    std::unordered_map<std::int64_t, std::size_t> ends;
    std::unordered_map<std::int64_t, std::size_t> listeners;
  };

  Nodes& nodes_of(const Event& event);
  End& end_of(Nodes& nodes, const Event& event);
  void follow_listener(Nodes& nodes, const Event& event);

  std::vector<End> ends_;
  std::vector<Listener> listeners_;
  std::map<std::pair<std::string, std::string>, Nodes> processes_;  // by trace and process
  Timestamp last_event_{};
};

}  // namespace iwarp::tools
