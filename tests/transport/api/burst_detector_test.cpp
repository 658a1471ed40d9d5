// When a posted request may wait for the next, on a fake clock.
#include "transport/channels/iwarp/burst_detector.hpp"

#include <gtest/gtest.h>

namespace iwarp::channels {
namespace {

using namespace std::chrono_literals;

struct Poster {
  // How many of the posts went out at once.
  int post(int count, progress::Duration gap, std::size_t bytes = 64) {
    int sent = 0;
    for (; count > 0; --count) {
      now += gap;
      if (detector.posted(bytes, now) != BurstDetector::Verdict::send) continue;
      detector.sent(now += 5us);
      ++sent;
    }
    return sent;
  }
  void poll_after(progress::Duration gap) {
    now += gap;
    if (!detector.is_holding()) return;
    detector.released(now);
    detector.sent(now += 5us);
  }

  BurstDetector detector;
  progress::Time now{1h};
};

TEST(BurstDetector, NeverHoldsALoneRequestOrAShortRun) {
  Poster program;
  EXPECT_EQ(program.post(1000, 10us), 1000);
  for (int round = 0; round < 1000; ++round) {
    ASSERT_EQ(program.post(1, 20us) + program.post(3, 100ns), 4);
  }
}

TEST(BurstDetector, GathersALongRunIntoBatches) {
  Poster program;
  program.post(20, 100ns);
  program.poll_after(100ns);
  EXPECT_EQ(program.post(1280, 100ns), 10);
  EXPECT_EQ(program.post(40, 100ns, 64 << 10), 10);
  EXPECT_EQ(program.post(1, 10us), 1);
}

TEST(BurstDetector, AllowsLongerGapsBetweenLongerMessages) {
  Poster program;
  EXPECT_EQ(program.post(100, 4us), 100);
  program.post(20, 4us, 64 << 10);
  program.poll_after(100ns);
  EXPECT_EQ(program.post(40, 4us, 64 << 10), 10);
  EXPECT_EQ(program.post(40, 20us, 64 << 10), 40);
}

TEST(BurstDetector, StopsHoldingForAProgramThatLeavesRequestsWaiting) {
  Poster program;
  int rounds_left_waiting = 0;
  for (int round = 0; round < 10'000; ++round) {
    if (program.post(30, 100ns) < 30) ++rounds_left_waiting;
    program.poll_after(1ms);
  }
  EXPECT_GT(rounds_left_waiting, 0);
  EXPECT_LT(rounds_left_waiting, 100);
}

}  // namespace
}  // namespace iwarp::channels
