// Whether a wait should spin before it sleeps. Each spin that is in vain doubles the number of
// waits that go without one. Any thread may use it.
#pragma once

#include <algorithm>
#include <atomic>

namespace iwarp {

class SpinPolicy {
 public:
  // Asked once for each wait.
  bool is_due() {
    if (skips_ <= 0) return true;
    --skips_;
    return false;
  }

  void paid_off() { failures_.store(0, std::memory_order_relaxed); }

  void reset() {
    paid_off();
    skips_.store(0, std::memory_order_relaxed);
  }

  void was_in_vain() {
    failures_ = std::min(failures_ + 1, kMostFailures);
    skips_ = (1 << failures_) / 2 - 1;
  }

 private:
  static constexpr int kMostFailures = 8;

  std::atomic<int> failures_{0};
  std::atomic<int> skips_{0};
};

}  // namespace iwarp
