// A queue pair's states and attributes.

#include <gmock/gmock.h>

#include "tests/transport/core/pair.hpp"
#include "transport/channels/loopback/channel.hpp"
#include "transport/core/retry_times.hpp"

namespace iwarp::test {
namespace {

using core::Habit;

void walk(const Side& side, std::initializer_list<ibv_qp_state> states) {
  for (const ibv_qp_state state : states) side.move_to(state);
}

bool has_noted(const Side& side, Habit habit) {
  return side.queue_pair->context().noted.has(habit);
}

TEST(States, BeginInResetButInInitOnAnIwarpAdapter) {
  EXPECT_EQ(Side{}.state(), IBV_QPS_RESET);
  EXPECT_EQ(Side({}, true).state(), IBV_QPS_INIT);
}

TEST(States, NeverGoBackExceptThroughReset) {
  constexpr std::array kPath{IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR,
                             IBV_QPS_RTS,   IBV_QPS_SQD,  IBV_QPS_ERR};
  // A row for each state that is left, and a column for each of the same that is entered.
  constexpr std::array kAllowed{"yyyy-y", "yyyy-y", "y-yy-y", "y--yyy", "y--yyy", "y----y"};
  for (std::size_t from = 0; from < kPath.size(); ++from) {
    std::string allowed;
    for (const ibv_qp_state to : kPath) {
      const Side side;
      for (std::size_t step = 1; step <= from; ++step) side.move_to(kPath.at(step));
      try {
        side.move_to(to);
        allowed += side.state() == to ? 'y' : '?';
      } catch (const std::system_error& error) {
        allowed += error.code().value() == EINVAL && side.state() == kPath.at(from) ? '-' : '?';
      }
    }
    EXPECT_EQ(allowed, kAllowed.at(from)) << "from state " << kPath.at(from);
  }
}

// The steps of rdma_create_qp(), of an accept that fails, and of rdma_disconnect().
TEST(States, LetRdmaCmDisconnectWhatItNeverConnected) {
  const Side side;
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_ERR, IBV_QPS_SQD})
    side.queue_pair->modify({.qp_state = state}, IBV_QP_STATE);
  EXPECT_EQ(side.state(), IBV_QPS_ERR);
}

TEST(States, KeepNothingOfAChangeThatFailed) {
  const Side side;
  walk(side, {IBV_QPS_INIT, IBV_QPS_RTR});
  const int mask = IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_MAX_QP_RD_ATOMIC;
  EXPECT_THROW(
      side.queue_pair->modify({.qp_state = IBV_QPS_RTS, .max_rd_atomic = 129, .timeout = 9}, mask),
      std::system_error);
  EXPECT_THROW(side.queue_pair->modify({.qp_state = IBV_QPS_INIT, .timeout = 9}, mask),
               std::system_error);
  EXPECT_EQ(side.queue_pair->attributes().timeout, 0);
  EXPECT_EQ(side.state(), IBV_QPS_RTR);
}

TEST(States, ForgetEverythingAtAReset) {
  const Side side;
  walk(side, {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS});
  side.post_receive(1);
  walk(side, {IBV_QPS_ERR, IBV_QPS_RESET});
  EXPECT_THAT(side.take_receives(), testing::IsEmpty());
  EXPECT_EQ(side.queue_pair->attributes().timeout, 0);
}

TEST(Habits, AreNotNotedOfATidyProgram) {
  const Side side;
  walk(side, {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_SQD, IBV_QPS_RTS, IBV_QPS_ERR});
  EXPECT_FALSE(has_noted(side, Habit::incomplete_attributes));
  EXPECT_FALSE(has_noted(side, Habit::skipped_state));
}

TEST(Habits, OfAShortMaskIsNotedOnceAPeerIsNamed) {
  const Side side;
  // This is all that rdma_cm gives.
  side.queue_pair->modify({.qp_state = IBV_QPS_INIT}, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS);
  EXPECT_FALSE(has_noted(side, Habit::incomplete_attributes));
  side.move_to(IBV_QPS_RTR);
  EXPECT_TRUE(has_noted(side, Habit::incomplete_attributes));
}

TEST(Habits, OfASkippedStateIsNoted) {
  const Side skips_init;
  skips_init.move_to(IBV_QPS_RTR);
  EXPECT_TRUE(has_noted(skips_init, Habit::skipped_state));

  const Side skips_rts;
  walk(skips_rts, {IBV_QPS_INIT, IBV_QPS_RTR});
  channels::connect_by_loopback(*skips_rts.queue_pair, *skips_rts.queue_pair);
  skips_rts.post({.operation = Operation::write});
  EXPECT_TRUE(has_noted(skips_rts, Habit::skipped_state));
}

TEST(Habits, OfNeverSignalingIsNotedButRefusedByAnAdapter) {
  for (const bool strict : {false, true}) {
    Side side{{.depth = 2}, strict};
    walk(side, {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS});
    channels::connect_by_loopback(*side.queue_pair, *side.queue_pair);
    const auto write = [&](bool signaled) {
      side.post({.operation = Operation::write, .signaled = signaled});
      side.clock.run_due();
      side.take_sends();
    };
    for (int round = 0; round < 6; ++round) write(round % 2 == 1);
    write(false);
    write(false);
    EXPECT_FALSE(has_noted(side, Habit::send_queue_never_signaled));
    if (strict) {
      EXPECT_THROW(write(false), std::system_error);
    } else {
      write(false);
    }
    EXPECT_TRUE(has_noted(side, Habit::send_queue_never_signaled));
  }
}

TEST(OwnPeer, GetsItsMessagesAndItsRefusals) {
  Side side;
  walk(side, {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS});
  channels::connect_by_loopback(*side.queue_pair, *side.queue_pair);
  side.store(0, ascii("self"));
  side.post({.id = 1}, 0, 4);
  side.post({.id = 2, .operation = Operation::write}, 0, 4);
  side.clock.run_due();
  side.post_receive(1, 8, 8);
  side.clock.run_due();
  EXPECT_EQ(side.load(8, side.take_receives().at(0).length), ascii("self"));
  EXPECT_THAT(
      side.take_sends(),
      testing::ElementsAre(testing::Field(&Completion::status, Status::success),
                           testing::Field(&Completion::status, Status::remote_access_error)));
}

TEST(RetryTimes, FollowTheAttributes) {
  using namespace std::chrono_literals;
  EXPECT_EQ(core::time_to_answer({.timeout = 14, .retry_cnt = 7}, ~0), 8 * 67'108'864ns);
  EXPECT_EQ(core::time_to_answer({}, 0), 8 * 67'108'864ns);
  EXPECT_EQ(core::time_to_answer({.timeout = 0}, ~0), std::nullopt);
  for (const auto& [code, time] :
       {std::pair{1, 10us}, {2, 20us}, {3, 30us}, {12, 640us}, {31, 491'520us}, {0, 655'360us}}) {
    EXPECT_EQ(core::time_to_receive({.rnr_retry = 2}, ~0, code), 2 * time);
  }
  EXPECT_EQ(core::time_to_receive({.rnr_retry = 7}, ~0, 1), std::nullopt);
}

}  // namespace
}  // namespace iwarp::test
