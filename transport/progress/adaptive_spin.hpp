// The spinning that precedes a sleep, for as long as it keeps paying off. Any thread may use it.
#pragma once

#include "transport/progress/clock.hpp"
#include "transport/system/spin_policy.hpp"

namespace iwarp::progress {

class AdaptiveSpin {
 public:
  explicit AdaptiveSpin(Duration longest) : longest_{longest} {}

  // Asked once for each wait. False if that one is to sleep at once.
  bool is_due() { return policy_.is_due(); }

  // Repeats `attempt` until it succeeds. False if it is time to sleep.
  template <typename Attempt>
  bool until(Attempt attempt) {
    const Time give_up_at = now() + longest_;
    while (!attempt()) {
      if (now() < give_up_at) continue;
      policy_.was_in_vain();
      return false;
    }
    policy_.paid_off();
    return true;
  }

 private:
  Duration longest_;
  SpinPolicy policy_;
};

}  // namespace iwarp::progress
