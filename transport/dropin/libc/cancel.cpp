#include <pthread.h>

#include "trace/probes/fork.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"

namespace iwarp::dropin {
namespace {

[[gnu::constructor]] void reset_cancellation_in_children() {
  static constinit trace::ForkHandlers handlers{.in_child =
                                                    DataPathCancellationOff::after_fork_in_child};
  trace::on_fork(trace::ForkOrder::no_locks, handlers);
}

}  // namespace

IWARP_EXPORT int pthread_cancel(pthread_t thread) {
  static constinit Next<int(pthread_t)> next{"pthread_cancel"};
  DataPathCancellationOff::before_cancelling();
  return next.get()(thread);
}

}  // namespace iwarp::dropin
