#include "transport/channels/iwarp/answer_predictor.hpp"

#include <gtest/gtest.h>

namespace iwarp::channels {
namespace {

using namespace std::chrono_literals;

struct Answering : testing::Test {
  // Whether the acknowledgement would have waited.
  bool receive() {
    predictor.received(now += 10us);
    return predictor.expects_answer();
  }
  // Returns how many exchanges it took until one would have.
  int answer_until_trusted() {
    int exchanges = 0;
    for (; !receive(); ++exchanges) predictor.posted(now += 1us);
    return exchanges;
  }

  AnswerPredictor predictor;
  progress::Time now{};
};

TEST_F(Answering, IsNeverExpectedOfOneWayTraffic) {
  for (int message = 0; message < 10; ++message) EXPECT_FALSE(receive());
}

TEST_F(Answering, IsNeverExpectedOfAProgramThatTakesItsTime) {
  for (int message = 0; message < 10; ++message) {
    EXPECT_FALSE(receive());
    predictor.posted(now += 1ms);
  }
}

TEST_F(Answering, IsExpectedOfAPingPongButLaterAfterALongWaitInVain) {
  const int at_first = answer_until_trusted();
  EXPECT_EQ(at_first, 2);
  predictor.waited_in_vain(now += 1ms);
  EXPECT_GT(answer_until_trusted(), 2 * at_first);
}

TEST_F(Answering, ComesToBeExpectedThoughOneInTwentyIsLate) {
  answer_until_trusted();
  for (int waits = 0; waits < 5; ++waits) predictor.waited_in_vain(now += 1ms);
  predictor.posted(now);
  int exchanges = 1;
  for (; !receive() && exchanges < 1000; ++exchanges)
    predictor.posted(now += exchanges % 20 == 0 ? 1ms : 1us);
  EXPECT_LT(exchanges, 1000);
}

}  // namespace
}  // namespace iwarp::channels
