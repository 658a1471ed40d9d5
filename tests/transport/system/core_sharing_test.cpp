#include "transport/progress/core_sharing.hpp"

#include <gmock/gmock.h>

namespace iwarp::progress {
namespace {

using namespace std::chrono_literals;

class Spinner {
 public:
  // Returns for how long it then sleeps in place of yielding.
  Duration yield_for(Duration away) {
    sharing_.note_yield(time_, time_ + away);
    const Time back = time_ += away;
    while (sharing_.should_sleep(time_)) time_ += 50us;
    return time_ - back;
  }
  void work_for(Duration duration) { time_ += duration; }

 private:
  CoreSharing sharing_;
  Time time_{1h};
};

TEST(SharingACore, WithAnotherSpinnerTakesNoSleep) {
  Spinner spinner;
  for (int turn = 0; turn < 100; ++turn) EXPECT_EQ(spinner.yield_for(20us), 0ms);
}

TEST(SharingACore, WithAThreadThatComputesTakesEverLongerPeriodsOfSleeps) {
  Spinner spinner;
  for (const auto period : {1ms, 2ms, 4ms, 8ms, 16ms, 32ms, 64ms, 128ms, 128ms})
    EXPECT_EQ(spinner.yield_for(3ms), period);
  EXPECT_EQ(spinner.yield_for(1us), 0ms);
}

TEST(SharingACore, NowAndThenTakesShortPeriods) {
  Spinner spinner;
  for (int turn = 0; turn < 10; ++turn) spinner.yield_for(3ms);
  for (int turn = 0; turn < 10; ++turn) {
    spinner.work_for(200ms);
    EXPECT_EQ(spinner.yield_for(3ms), 1ms);
  }
}

}  // namespace
}  // namespace iwarp::progress
