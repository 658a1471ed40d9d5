// The spinning that precedes a sleep, for as long as it keeps paying off. Any thread may use it.
#pragma once

#include <algorithm>
#include <atomic>

#include "transport/progress/clock.hpp"

namespace iwarp::progress {

class AdaptiveSpin {
 public:
  explicit AdaptiveSpin(Duration longest) : longest_{longest} {}

  // Asked once for each wait. False if that one is to sleep at once.
  bool is_due() {
    if (skips_ <= 0) return true;
    --skips_;
    return false;
  }

  // Repeats `attempt` until it succeeds. False if it is time to sleep.
  template <typename Attempt>
  bool until(Attempt attempt) {
    const Time give_up_at = now() + longest_;
    while (!attempt()) {
      if (now() < give_up_at) continue;
      failures_ = std::min(failures_ + 1, kMostFailures);
      skips_ = (1 << failures_) / 2 - 1;
      return false;
    }
    failures_.store(0, std::memory_order_relaxed);
    return true;
  }

 private:
  static constexpr int kMostFailures = 8;

  Duration longest_;
  // Each spin that fails doubles the number of waits that go without one.
  std::atomic<int> failures_{0};
  std::atomic<int> skips_{0};
};

}  // namespace iwarp::progress
