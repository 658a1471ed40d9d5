#include <pthread.h>

#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"

namespace iwarp::dropin {

IWARP_EXPORT int pthread_cancel(pthread_t thread) {
  static constinit Next<int(pthread_t)> next{"pthread_cancel"};
  DataPathCancellationOff::before_cancelling();
  return next.get()(thread);
}

}  // namespace iwarp::dropin
