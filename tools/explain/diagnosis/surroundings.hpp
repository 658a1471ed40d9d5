// What the rest of the input says about a connection: its listener, and its processes' other work.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

class Surroundings {
 public:
  // Both must outlive it.
  Surroundings(std::span<const Connection> connections, std::span<const Listener> listeners);

  // Those on the port of `address`, in the order they opened.
  std::vector<const Listener*> listeners_on_port_of(const std::string& address) const;
  // Those of them that take connections to `address`.
  std::vector<const Listener*> listeners_for(const std::string& address) const;

  struct Activity {
    const End* last_to_end = nullptr;
    const End* failed_verbs = nullptr;  // holds the injected faults that name no connection
    bool has_open_connection = false;
    bool has_open_listener = false;
    std::optional<Timestamp> last_listener_closed;
    Timestamp last_success = Timestamp::min();  // when it last began to listen or to connect
  };
  Activity activity_of(const Process& process) const;

 private:
  std::multimap<std::string, const Listener*, std::less<>> by_port_;
  std::unordered_map<const Process*, Activity> activity_;
};

}  // namespace iwarp::tools
