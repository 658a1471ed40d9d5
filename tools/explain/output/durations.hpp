// How long a connection took over its states, and over the phases of setting up.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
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

// Each phase begins where the one before it ends. One that was not seen from start to end is empty.
struct SetUp {
  enum Phase : std::uint8_t {
    retries,         // from the first SYN to the one that was answered
    handshake,       // until TCP is up
    before_request,  // until the MPA request, or the first REQ
    answer,          // until the reply or the reject
    ready,           // until every recorded end is OFFLOADED, or the RTU
    phase_count,
  };

  std::array<std::optional<std::chrono::microseconds>, phase_count> phases;
  std::optional<std::chrono::microseconds> total;  // their sum, if the last is among them
};

SetUp set_up_of(const Connection& connection);

}  // namespace iwarp::tools
