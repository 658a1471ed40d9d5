#pragma once

#include <cstdint>

namespace iwarp::trace {

// Whole messages, in both directions.
struct MessageCounts {
  std::uint64_t send = 0;
  std::uint64_t write = 0;
  std::uint64_t read_request = 0;
  std::uint64_t read_response = 0;
};

}  // namespace iwarp::trace
