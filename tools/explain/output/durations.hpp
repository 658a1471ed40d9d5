// How long a connection took over its states, and over the phases of setting up.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

using Duration = std::chrono::nanoseconds;

struct Stay {
  std::string_view state;
  std::optional<Duration> duration;  // of all its visits; none for the state that was not left
  std::size_t visits = 1;
};

// In the order in which they were first entered. The last visit stands by itself.
std::vector<Stay> stays_of(const End& end);

// A phase that was not completed, or whose start was not seen, is empty.
struct Phases {
  std::optional<Duration> handshake;  // from the SYN that was answered to TCP being up
  std::optional<Duration> answer;     // from the MPA request to the reply or reject
  std::optional<Duration> rtr;        // from the reply to the ready-to-receive, at the responder
  std::optional<Duration> total;      // from the first SYN until every recorded end is OFFLOADED
};

Phases phases_of(const Connection& connection);

}  // namespace iwarp::tools
