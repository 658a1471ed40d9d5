// What many queue pairs share: numbers, receives and completions.

#include <gmock/gmock.h>

#include "tests/transport/core/pair.hpp"

namespace iwarp::test {
namespace {

TEST(Numbers, WrapAroundThoseInUse) {
  constexpr std::uint32_t kHighest = core::Device::kHighestNumber;
  FakeScheduler clock;
  core::Device device{core::profile_for(false), clock, kHighest};
  EXPECT_EQ(device.add({}), kHighest);
  EXPECT_EQ(device.add({}), 2);
  for (std::uint32_t number = 3; number < kHighest; ++number) device.remove(device.add({}));
  EXPECT_EQ(device.add({}), 3);
}

struct WaitingChannel final : core::Channel {
  void transmit(std::size_t /*bytes*/) override {}
  void stop(core::Stop /*why*/) override {}
  void wake() override { ++wakes; }

  int wakes = 0;
  core::ReceiveQueue::Waiter waiter;
};

TEST(SharedReceives, WakeOneWaiterEachInTurn) {
  const Side owner;
  std::array<WaitingChannel, 4> channels;
  core::ReceiveQueue queue{owner.domain, 4, 1};
  core::Receive receive{queue};
  for (WaitingChannel& channel : channels)
    ASSERT_FALSE(queue.take(receive, channel.waiter, &channel));
  const auto wakes = [&] {
    return std::array{channels[0].wakes, channels[1].wakes, channels[2].wakes, channels[3].wakes};
  };
  queue.post({});
  EXPECT_EQ(wakes(), (std::array{1, 0, 0, 0}));
  // The first leaves without taking its receive, which must not be forgotten.
  queue.withdraw(channels[0].waiter);
  EXPECT_EQ(wakes(), (std::array{1, 1, 0, 0}));
  ASSERT_TRUE(queue.take(receive, channels[1].waiter, &channels[1]));
  queue.withdraw(channels[2].waiter);
  queue.post({});
  EXPECT_EQ(wakes(), (std::array{1, 1, 0, 1}));
}

TEST(SharedReceives, KeepTheirOrderAndSlicesWhenResized) {
  core::ReceiveQueue queue{nullptr, 3, 2};
  const auto post = [&](std::uint32_t id) {
    const std::array<Slice, 2> slices{{{.length = 1}, {.length = id}}};
    queue.post({id, slices});
  };
  core::Receive receive{queue};
  core::ReceiveQueue::Waiter waiter;
  for (const std::uint32_t id : {1, 2, 3}) post(id);
  ASSERT_TRUE(queue.take(receive, waiter, nullptr));
  post(4);
  EXPECT_THROW(queue.modify(2, {}), std::system_error);
  EXPECT_THROW(queue.modify(4, 5), std::system_error);
  EXPECT_EQ(queue.depth(), 3);
  queue.modify(4, 4);
  post(5);
  for (const std::uint32_t id : {2, 3, 4, 5}) {
    ASSERT_TRUE(queue.take(receive, waiter, nullptr));
    EXPECT_EQ(receive.id, id);
    EXPECT_EQ(receive.slices[1].length, id);
  }
}

bool push(core::CompletionSource& source, std::uint64_t id, std::uint64_t retires) {
  return source.push(retires, [id](Completion& completion) { completion.id = id; });
}

TEST(SharedCompletions, OfASourceThatHasGoneTakeNoRoomAndAreNotSeen) {
  const auto queue = std::make_shared<core::CompletionQueue>(4);
  core::CompletionSource kept{queue};
  ASSERT_TRUE(push(kept, 1, 0));
  for (int round = 0; round < 20; ++round) {
    core::CompletionSource brief{queue};
    for (int count = 0; count < 3; ++count) ASSERT_TRUE(push(brief, 9, 0));
  }
  for (const std::uint64_t id : {2, 3, 4}) ASSERT_TRUE(push(kept, id, id));
  EXPECT_FALSE(push(kept, 5, 0));
  std::vector<std::uint64_t> ids;
  for (const Completion& completion : Side::take(*queue)) ids.push_back(completion.id);
  EXPECT_THAT(ids, testing::ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(kept.retired(), 4);
}

}  // namespace
}  // namespace iwarp::test
