#pragma once

#include <cstdint>

#include "iwarp/address.hpp"

namespace iwarp::trace {

// The connection or listener that an event is about.
struct TraceId {
  std::uint64_t node = 0;  // unique in the process; 0 for what concerns no connection
  Address local;
  Address remote;
};

// A number for a new connection or listener.
std::uint64_t next_node_number();

}  // namespace iwarp::trace
