// A program may take its last message and leave without its exit handlers, as forked children do.
// An adapter has acknowledged that message by then.

#include <unistd.h>

#include <cstdlib>

#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"
#include "transport/progress/progress.hpp"

namespace iwarp::dropin {
namespace {

constinit Next<void(int)> next_exit{"_exit"};

// Looking it up later would not be safe in a signal handler, or after vfork().
[[gnu::constructor]] void find_next_exit() { next_exit.get(); }

[[noreturn]] void leave(int status) {
  progress::wait_for_deferred_work();
  next_exit.get()(status);
  __builtin_unreachable();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
IWARP_EXPORT void _exit(int status) { leave(status); }
IWARP_EXPORT void _Exit(int status) noexcept { leave(status); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace iwarp::dropin
