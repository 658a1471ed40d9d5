// InfiniBand's rules for a reliable connection, over every channel.

#include <gmock/gmock.h>

#include "tests/transport/core/pair.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::size_t kLong = 3'000'000;  // more than any channel has in flight

// NOLINTNEXTLINE(*-identifier-naming): GoogleTest's style for matchers
MATCHER_P2(Ends, id, status, "") {
  return arg.id == static_cast<std::uint64_t>(id) && arg.status == status;
}
auto Succeeds(int id) { return Ends(id, Status::success); }  // NOLINT(*-identifier-naming)
auto Flushed(int id) { return Ends(id, Status::flushed); }   // NOLINT(*-identifier-naming)

RemoteAddress with_wrong_key(RemoteAddress place) {
  place.stag = Stag{static_cast<std::uint32_t>(place.stag) ^ 1};
  return place;
}

Slice with_wrong_key(Slice slice) {
  slice.stag = with_wrong_key(RemoteAddress{0, slice.stag}).stag;
  return slice;
}

class OverEveryChannel : public testing::TestWithParam<ChannelKind> {
 protected:
  explicit OverEveryChannel(const Shape& shape = {}) : pair{GetParam(), shape} {}

  // Binds a window of its own stream over the first 8 bytes of a's memory.
  void bind(core::Window& window, SendRequest request) const {
    request.operation = Operation::bind_window;
    a.queue_pair->post(request, [&](const core::Accessor& by) {
      return window.bind(by, {a.remote().stag, a.remote().address, 8, {.remote_read = true}});
    });
    a.queue_pair->transmit();
  }

  Pair pair;
  Side& a = pair.a;
  Side& b = pair.b;
};

struct LongMessages : OverEveryChannel {
  LongMessages() : OverEveryChannel{{.memory = 2 * kLong}} {}
};
struct FewRetries : OverEveryChannel {
  FewRetries() : OverEveryChannel{{.rnr_retry = 3}} {}
};
struct SmallQueues : OverEveryChannel {
  SmallQueues() : OverEveryChannel{{.depth = 4, .completions = 4}} {}
};

INSTANTIATE_TEST_SUITE_P(, OverEveryChannel, testing::ValuesIn(kEveryChannel), name_of);
INSTANTIATE_TEST_SUITE_P(, LongMessages, testing::ValuesIn(kEveryChannel), name_of);
INSTANTIATE_TEST_SUITE_P(, FewRetries, testing::ValuesIn(kEveryChannel), name_of);
INSTANTIATE_TEST_SUITE_P(, SmallQueues, testing::ValuesIn(kEveryChannel), name_of);

TEST_P(OverEveryChannel, EachOperationHasItsEffect) {
  const std::uint64_t word = 40;
  a.store(0, ascii("sendwrite"));
  b.store(64, std::as_bytes(std::span{&word, 1}));
  b.post_receive(1, 0, 8);
  b.post_receive(2);
  a.post({.id = 1, .operation = Operation::send_with_immediate, .immediate = 7}, 0, 4);
  a.post({2, Operation::write_with_immediate, {}, b.remote(16), 8}, 4, 5);
  a.post({.id = 3, .operation = Operation::read, .remote = b.remote(16)}, 32, 5);
  a.post({.id = 4, .operation = Operation::fetch_add, .remote = b.remote(64), .operand = 2}, 64, 8);
  a.post({5, Operation::compare_swap, {}, b.remote(64), 0, 9, 42}, 72, 8);
  pair.settle();

  EXPECT_THAT(a.take_sends(),
              ElementsAre(Succeeds(1), Succeeds(2), Succeeds(3), Succeeds(4), Succeeds(5)));
  const auto received = b.take_receives();
  ASSERT_THAT(received, ElementsAre(Succeeds(1), Succeeds(2)));
  EXPECT_EQ(b.load(0, received[0].length), ascii("send"));
  EXPECT_EQ(received[0].immediate, 7);
  EXPECT_EQ(b.load(16, received[1].length), ascii("write"));
  EXPECT_EQ(received[1].immediate, 8);
  EXPECT_EQ(a.load(32, 5), ascii("write"));
  EXPECT_EQ(a.memory[64], std::byte{40});
  EXPECT_EQ(a.memory[72], std::byte{42});
  EXPECT_EQ(b.memory[64], std::byte{9});
}

TEST_P(OverEveryChannel, AStoppedPeerIsWaitedForAndNothingCompletes) {
  b.post_receive(1, 0, 8);
  b.is_stopped = true;
  a.post({.id = 1}, 0, 8);
  a.post({.id = 2, .operation = Operation::write, .remote = b.remote()}, 0, 8);
  pair.pass(24h);
  EXPECT_THAT(a.take_sends(), IsEmpty());
  b.is_stopped = false;
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1), Succeeds(2)));
}

TEST_P(OverEveryChannel, AnEmptyWriteIsARequestWhateverItsKey) {
  for (std::uint32_t key = 0; key < 256; ++key) {
    a.post({.id = key, .operation = Operation::write, .remote = {1, Stag{key}}});
    pair.settle();
    ASSERT_THAT(a.take_sends(), ElementsAre(Succeeds(static_cast<int>(key))));
  }
}

TEST_P(LongMessages, ASendThatWaitsHoldsUpNothingInTheOtherDirection) {
  a.store(0, pattern(kLong));
  a.post({.id = 1}, 0, kLong);
  a.post({.id = 2, .operation = Operation::write, .remote = b.remote(kLong)}, 1, 1);
  pair.pass(1h);
  EXPECT_THAT(a.take_sends(), IsEmpty());
  EXPECT_EQ(b.memory[kLong], std::byte{0}) << "a later request overtook it";

  a.post_receive(1);
  b.post({.id = 1, .operation = Operation::read, .remote = a.remote()}, kLong, kLong);
  b.post({.id = 2});
  pair.settle();
  EXPECT_THAT(b.take_sends(), ElementsAre(Succeeds(1), Succeeds(2)));
  EXPECT_TRUE(b.load(kLong, kLong) == pattern(kLong));

  b.post_receive(1, 0, kLong);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1), Succeeds(2)));
  EXPECT_TRUE(b.load(0, kLong) == pattern(kLong));
}

TEST_P(LongMessages, BothSidesMayWaitForAReceiveAtOnce) {
  for (const Side* side : {&a, &b}) side->post({.id = 1}, 0, kLong);
  pair.settle();
  for (Side* side : {&a, &b}) {
    side->post_receive(1, kLong, kLong);
    pair.settle();
    EXPECT_THAT((side == &a ? b : a).take_sends(), ElementsAre(Succeeds(1)));
  }
}

TEST_P(LongMessages, AReadBeforeARefusedRequestIsAnsweredInFull) {
  b.store(0, pattern(kLong));
  a.post({.id = 1, .operation = Operation::read, .remote = b.remote()}, 0, kLong);
  a.post({.id = 2, .operation = Operation::write, .remote = with_wrong_key(b.remote())}, 0, 1);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1), Ends(2, Status::remote_access_error)));
  EXPECT_TRUE(a.load(0, kLong) == pattern(kLong));
}

TEST_P(LongMessages, AReadThatIsCutOffIsNotBlamedForALaterRefusal) {
  pair.settle();
  b.post_receive(1, 0, 1);
  a.post({.id = 1, .operation = Operation::read, .remote = b.remote()}, 0, kLong);
  a.post({.id = 2}, 0, 8);
  a.is_stopped = true;
  pair.settle();
  b.queue_pair->destroy();
  a.is_stopped = false;
  pair.pass(1min);
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::peer_gone), Flushed(2)));
}

TEST_P(FewRetries, EndAWaitForAReceiveAfterSomeSeconds) {
  a.post({.id = 1});
  pair.pass(3s);
  b.post_receive(1);
  a.post({.id = 2});
  pair.pass(3s);
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1)));
  pair.pass(2s);
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(2, Status::receiver_not_ready)));

  b.post_receive(2);
  pair.settle();
  EXPECT_THAT(b.take_receives(), ElementsAre(Succeeds(1))) << "a Send that failed has arrived";
  EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_P(OverEveryChannel, AShortReceiveFailsBothRequests) {
  b.post_receive(1, 0, 7);
  b.post_receive(2, 0, 8);
  a.post({.id = 1}, 0, 8);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::remote_invalid_request)));
  EXPECT_THAT(b.take_receives(), ElementsAre(Ends(1, Status::local_length_error), Flushed(2)));
  EXPECT_THAT(a.events, IsEmpty());
  EXPECT_THAT(b.events, IsEmpty());
}

TEST_P(OverEveryChannel, AFaultyReceiveIsARemoteOperationError) {
  b.post_receive(1, with_wrong_key(b.slice(0, 8)));
  a.post({.id = 1}, 0, 8);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::remote_operation_error)));
  EXPECT_THAT(b.take_receives(), ElementsAre(Ends(1, Status::local_protection_error)));
}

TEST_P(OverEveryChannel, ARefusalFailsTheVeryRequestAlsoIfUnsignaled) {
  for (std::uint64_t id = 1; id <= 4; ++id) {
    a.post({.id = id,
            .operation = Operation::write,
            .remote = id == 3 ? with_wrong_key(b.remote()) : b.remote(),
            .signaled = id == 1},
           0, 8);
  }
  pair.settle();
  EXPECT_THAT(a.take_sends(),
              ElementsAre(Succeeds(1), Ends(3, Status::remote_access_error), Flushed(4)));
  EXPECT_THAT(a.events, IsEmpty());
  EXPECT_THAT(b.events, ElementsAre(IBV_EVENT_QP_ACCESS_ERR));
  EXPECT_EQ(a.state(), IBV_QPS_ERR);
  EXPECT_EQ(b.state(), IBV_QPS_ERR);
}

TEST_P(OverEveryChannel, ARefusedWriteWithImmediateDataFailsItsReceiveToo) {
  a.post({.operation = Operation::read, .signaled = false});
  pair.settle();
  b.post_receive(1);
  a.post({1, Operation::write_with_immediate, {}, with_wrong_key(b.remote())}, 0, 8);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::remote_access_error)));
  EXPECT_THAT(b.take_receives(), ElementsAre(Ends(1, Status::local_access_error)));
}

TEST_P(OverEveryChannel, AMisalignedAtomicIsAnInvalidRequest) {
  a.post({.id = 1, .operation = Operation::fetch_add, .remote = b.remote(4)}, 0, 8);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::remote_invalid_request)));
  EXPECT_THAT(b.events, ElementsAre(IBV_EVENT_QP_REQ_ERR));
}

TEST_P(OverEveryChannel, AnAtomicOfAnotherSizeIsALocalLengthError) {
  a.post({.id = 1, .operation = Operation::fetch_add, .remote = b.remote(), .operand = 1}, 0, 9);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::local_length_error)));
  EXPECT_EQ(b.memory[0], std::byte{0});
}

TEST_P(OverEveryChannel, ALocalErrorComesInItsTurnAndLeavesThePeerAlone) {
  b.post_receive(1);
  b.post_receive(2, 0, 8);
  a.post({.id = 1});
  a.post({.id = 2, .signaled = false}, with_wrong_key(a.slice(0, 8)));
  a.post({.id = 3});
  pair.pass(1h);
  EXPECT_THAT(a.take_sends(),
              ElementsAre(Succeeds(1), Ends(2, Status::local_protection_error), Flushed(3)));
  EXPECT_THAT(b.take_receives(), ElementsAre(Succeeds(1)));
  EXPECT_THAT(b.events, IsEmpty());
  EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_P(OverEveryChannel, ALocalErrorOfTheVeryFirstRequestLeavesThePeerAloneToo) {
  a.post({.id = 1}, with_wrong_key(a.slice(0, 8)));
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::local_protection_error)));
  b.post({.id = 1}, with_wrong_key(b.slice(0, 8)));
  pair.pass(1min);
  EXPECT_THAT(b.take_sends(), ElementsAre(Ends(1, Status::local_protection_error)));
  EXPECT_THAT(b.events, IsEmpty());
}

TEST_P(OverEveryChannel, ABadSinkShowsWhenTheResponseComes) {
  a.post({.id = 1, .operation = Operation::fetch_add, .remote = b.remote(), .operand = 1},
         with_wrong_key(a.slice(0, 8)));
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::local_protection_error)));
  EXPECT_EQ(b.memory[0], std::byte{1});
  EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

// The attributes give two tries of 1.07 s.
TEST_P(OverEveryChannel, APeerInErrorShowsAfterTheRetries) {
  pair.settle();
  a.post_receive(1);
  b.post_receive(1);
  b.move_to(IBV_QPS_ERR);
  pair.pass(1h);
  EXPECT_EQ(a.state(), IBV_QPS_RTS);
  a.post({.id = 1});
  a.post({.id = 2});
  pair.pass(2100ms);
  EXPECT_THAT(a.take_sends(), IsEmpty());
  pair.pass(100ms);
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(1, Status::peer_gone), Flushed(2)));
  EXPECT_THAT(a.take_receives(), ElementsAre(Flushed(1)));
}

TEST_P(OverEveryChannel, WhatWasReceivedSucceedsThoughTheReceiverLeavesAtOnce) {
  b.post_receive(1);
  a.post({.id = 1});
  a.is_stopped = true;
  pair.settle();
  ASSERT_THAT(b.take_receives(), ElementsAre(Succeeds(1)));
  b.queue_pair->destroy();
  a.is_stopped = false;
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1)));
}

TEST_P(OverEveryChannel, SqdFinishesWhatHasBegunAndHoldsTheRest) {
  a.post({.id = 1});
  a.move_to(IBV_QPS_SQD);
  a.post({.id = 2, .operation = Operation::write});
  pair.settle();
  EXPECT_EQ(a.queue_pair->attributes().sq_draining, 1);
  EXPECT_THAT(a.events, IsEmpty());

  b.post_receive(1);
  b.post({.id = 1, .operation = Operation::read, .remote = a.remote()}, 0, 8);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(1)));
  EXPECT_THAT(a.events, ElementsAre(IBV_EVENT_SQ_DRAINED));
  EXPECT_THAT(b.take_sends(), ElementsAre(Succeeds(1)));

  a.move_to(IBV_QPS_RTS);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Succeeds(2)));
}

TEST_P(OverEveryChannel, AFencedBindWaitsForTheReadsBeforeIt) {
  core::Window window{a.domain, true};
  const auto is_bound = [&] {
    const core::Accessor peer{a.domain.get(), a.queue_pair->number()};
    core::Resolved resolved;
    a.domain->device().stags().admit(peer, window.stag(0), a.remote().address, 8,
                                     core::Use::remote_read, resolved);
    return resolved.pin != nullptr;
  };
  b.is_stopped = true;
  a.post({.id = 1, .operation = Operation::read, .remote = b.remote()}, 0, 8);
  bind(window, {.id = 2, .fenced = true});
  pair.settle();
  EXPECT_FALSE(is_bound());
  b.is_stopped = false;
  pair.settle();
  EXPECT_TRUE(is_bound());

  bind(window, {.id = 3, .signaled = false});
  EXPECT_THAT(a.take_sends(),
              ElementsAre(Succeeds(1), Succeeds(2), Ends(3, Status::window_bind_error)));
}

TEST_P(SmallQueues, TakeUnsignaledRequestsBeyondTheirDepthAndKeepThemApart) {
  b.is_stopped = true;
  a.store(0, pattern(12));
  for (std::uint64_t id = 0; id < 12; ++id) {
    a.post({.id = id,
            .operation = Operation::write,
            .remote = id == 10 ? with_wrong_key(b.remote()) : b.remote(id),
            .signaled = false,
            .inlined = id % 2 == 0},
           id, 1);
  }
  b.is_stopped = false;
  pair.settle();
  EXPECT_EQ(b.load(0, 10), pattern(10));
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(10, Status::remote_access_error), Flushed(11)));
}

TEST_P(SmallQueues, TakeUnsignaledSendsThatWaitAndAreNotOverflowedByTheirFlush) {
  for (std::uint64_t id = 0; id < 12; ++id) {
    a.post({.id = id, .signaled = false}, 0, 8);
    pair.settle();
  }
  b.post_receive(1);
  pair.settle();
  EXPECT_THAT(a.take_sends(), ElementsAre(Ends(0, Status::remote_invalid_request), Flushed(9),
                                          Flushed(10), Flushed(11)));
  EXPECT_THAT(a.events, IsEmpty());
}

TEST_P(SmallQueues, DoNotAcknowledgeAMessageWhoseCompletionIsLost) {
  for (int id = 1; id <= 5; ++id) {
    b.post_receive(id);
    a.post({.id = static_cast<std::uint64_t>(id)});
    pair.settle();
    EXPECT_THAT(a.take_sends(),
                ElementsAre(Ends(id, id < 5 ? Status::success : Status::remote_operation_error)));
  }
  EXPECT_THAT(b.events, ElementsAre(IBV_EVENT_QP_FATAL));
}

}  // namespace
}  // namespace iwarp::test
