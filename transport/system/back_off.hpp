// Waiting for another thread that gives no signal. Nothing here takes a lock, allocates or is a
// cancellation point.
#pragma once

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

namespace iwarp {

inline void sleep_for(std::chrono::nanoseconds duration) {
  const int before = errno;
  timespec left{duration.count() / std::nano::den, duration.count() % std::nano::den};
  while (::syscall(SYS_nanosleep, &left, &left) != 0 && errno == EINTR) {
  }
  errno = before;
}

// Yields at first. Then it sleeps, since the other thread may have a lower priority. `limit` counts
// only those sleeps, so it does not run out while the process is stopped. False if it did run out.
template <typename Condition>
bool back_off_while(Condition condition,
                    std::chrono::nanoseconds limit = std::chrono::nanoseconds::max()) {
  constexpr int kYields = 64;
  constexpr std::chrono::microseconds kPause{50};
  for (int yields = 0; condition();) {
    if (yields < kYields) {
      ++yields;
      ::sched_yield();
      continue;
    }
    if (limit < kPause) return false;
    limit -= kPause;
    sleep_for(kPause);
  }
  return true;
}

}  // namespace iwarp
