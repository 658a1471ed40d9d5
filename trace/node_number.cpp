// Part of the probes' library, so that all libraries in a process draw on one sequence.
#include <atomic>

#include "trace/subject.hpp"

namespace iwarp::trace {

[[gnu::visibility("default")]] std::uint64_t next_node_number() {
  static std::atomic<std::uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace iwarp::trace
