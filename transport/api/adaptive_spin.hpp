// The spinning that precedes a sleep, for as long as it keeps paying off. Any thread may use it.
#pragma once

#include <algorithm>
#include <atomic>

#include "transport/progress/progress.hpp"

namespace iwarp::api {

class AdaptiveSpin {
 public:
  explicit AdaptiveSpin(progress::Duration longest) : longest_{longest} {}

  // Repeats `attempt` until it succeeds. False if it is time to sleep.
  template <typename Attempt>
  bool until(Attempt attempt) {
    if (skips_ > 0) {
      --skips_;
      return false;
    }
    const progress::Time give_up_at = progress::now() + longest_;
    while (!attempt()) {
      if (progress::now() < give_up_at) continue;
      failures_ = std::min(failures_ + 1, kMostFailures);
      skips_ = (1 << failures_) / 2 - 1;
      return false;
    }
    failures_.store(0, std::memory_order_relaxed);
    return true;
  }

 private:
  static constexpr int kMostFailures = 8;

  progress::Duration longest_;
  // Each spin that fails doubles the number of waits that go without one.
  std::atomic<int> failures_{0};
  std::atomic<int> skips_{0};
};

}  // namespace iwarp::api
