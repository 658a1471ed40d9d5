// The one place where fork() is handled, for all our libraries in a process.
#pragma once

#include <cstdint>

namespace iwarp::trace {

// In the order in which their locks are taken. The last two come after the handlers of the program
// and its libraries, which may call free() or close(). The others come before those that were
// there when RDMA was first used, such as an allocator's.
enum class ForkOrder : std::uint8_t { rds, tracer, transport, lttng, address_space, no_locks };

// Any of the three may be null.
struct ForkHandlers {
  void (*before)() = nullptr;
  void (*in_parent)() = nullptr;
  void (*in_child)() = nullptr;
  const ForkHandlers* next = nullptr;
};

// `handlers` must last as long as the process. It allocates nothing.
[[gnu::visibility("default")]] void on_fork(ForkOrder order, ForkHandlers& handlers);

}  // namespace iwarp::trace
