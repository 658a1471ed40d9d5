// What a queue pair counts, which must not depend on what carries its messages.

#include <gtest/gtest.h>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

class Counting : public testing::TestWithParam<bool> {
 protected:
  static constexpr Shape kLarge{.memory = kFillsTheSockets};

  Counting() { connect(client, server); }

  Endpoint client{{.shared_memory = GetParam()}, kLarge};
  Endpoint server{{}, kLarge};
};

INSTANTIATE_TEST_SUITE_P(, Counting, testing::Bool(),
                         [](const auto& shared) { return shared.param ? "SharedMemory" : "Tcp"; });

TEST_P(Counting, CoversEachKindOfRequestAtBothEnds) {
  constexpr std::uint64_t kRounds = 5;
  const RemoteAddress there = server.region.remote();
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    server.post_receive(1, 0, 100);
    server.post_receive(2);
    client.post({.signaled = false}, 0, 10);
    client.post({.operation = Operation::write, .remote = there, .signaled = false}, 0, 200);
    client.post({.operation = Operation::write_with_immediate, .remote = there}, 0, 3000);
    // Too long for one system call or one ring.
    client.post({.operation = Operation::read, .remote = there}, 0, kFillsTheSockets);
    client.post({.operation = Operation::fetch_add, .remote = there, .fenced = true}, 0, 8);
    for (int i = 0; i < 3; ++i) ASSERT_EQ(client.next_send().status, Status::success);
  }

  const QueuePairCounters asked = client.queue_pair.counters();
  EXPECT_EQ(asked.sends, kRounds);
  EXPECT_EQ(asked.bytes_sent, kRounds * 10);
  EXPECT_EQ(asked.writes, kRounds * 2);
  EXPECT_EQ(asked.bytes_written, kRounds * 3200);
  EXPECT_EQ(asked.reads, kRounds);
  EXPECT_EQ(asked.bytes_read, kRounds * kFillsTheSockets);
  EXPECT_EQ(asked.atomics, kRounds);
  EXPECT_EQ(asked.receives + asked.bytes_written_by_peer + asked.bytes_read_by_peer, 0);

  const QueuePairCounters served = server.queue_pair.counters();
  EXPECT_EQ(served.receives, kRounds * 2);
  EXPECT_EQ(served.bytes_received, asked.bytes_sent);
  EXPECT_EQ(served.bytes_written_by_peer, asked.bytes_written);
  EXPECT_EQ(served.bytes_read_by_peer, asked.bytes_read);
  EXPECT_EQ(served.atomics_by_peer, kRounds);
  EXPECT_EQ(served.sends + served.receive_waits + served.errors, 0);
}

TEST_P(Counting, CoversWaitsAndErrorsButNotFlushes) {
  client.post({}, 0, 10);
  client.post({}, 0, 10);
  ASSERT_TRUE(wait_until([&] { return server.queue_pair.counters().receive_waits != 0; }));
  server.post_receive(1, 0, 5);
  EXPECT_EQ(client.next_send().status, Status::remote_invalid_request);
  EXPECT_EQ(client.next_send().status, Status::flushed);

  EXPECT_EQ(client.queue_pair.counters().errors, 1);
  EXPECT_EQ(client.queue_pair.counters().sends, 0);
  EXPECT_EQ(server.queue_pair.counters().errors, 1);
  EXPECT_EQ(server.queue_pair.counters().receive_waits, 1);
}

}  // namespace
}  // namespace iwarp::test
