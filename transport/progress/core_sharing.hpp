// How a spinning thread lets others have its core, since it may be waiting for one of them.
//
// A yield suits another spinner, which soon yields back. A thread that computes keeps the core for
// its whole time slice instead, so that each message would take milliseconds. Beside such a thread
// the spinner takes short sleeps, after which the scheduler lets it go first.
#pragma once

#include <algorithm>

#include "transport/progress/clock.hpp"

namespace iwarp::progress {

class CoreSharing {
 public:
  static constexpr std::chrono::microseconds kLongYield{500};
  static constexpr std::chrono::milliseconds kShortestPeriod{1};
  static constexpr std::chrono::milliseconds kLongestPeriod{128};

  bool should_sleep(Time now) const { return now < sleeps_until_; }

  // The period of sleeps doubles while each is soon followed by another long yield, so a single
  // one costs little.
  void note_yield(Time from, Time to) {
    if (to - from < kLongYield) return;
    const bool goes_on = from < sleeps_until_ + std::max<Duration>(period_, to - from);
    period_ = goes_on ? std::min<Duration>(2 * period_, kLongestPeriod) : kShortestPeriod;
    sleeps_until_ = to + period_;
  }

 private:
  Time sleeps_until_;
  Duration period_ = kShortestPeriod;
};

}  // namespace iwarp::progress
