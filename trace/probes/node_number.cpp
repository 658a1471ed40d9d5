// Part of the probes' library, so that all libraries in a process draw on one sequence.
#include <atomic>

#include "trace/trace_id.hpp"

namespace iwarp::trace {

namespace {

std::atomic<std::uint64_t> last_node_number{0};

}  // namespace

[[gnu::visibility("default")]] std::uint64_t next_node_number() {
  return last_node_number.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace iwarp::trace
