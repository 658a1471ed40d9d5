// Posting several requests in one call.

#include <gtest/gtest.h>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

class Batch : public testing::Test {
 protected:
  static constexpr Shape kFourDeep{.queues = {.sends = 4, .receives = 4}};

  Batch() { connect(client, server); }

  Endpoint client{{}, kFourDeep};
  Endpoint server{{}, kFourDeep};
};

TEST_F(Batch, IsCarriedOutInOrder) {
  client.store(0, ascii("abcd"));
  const std::array from{client.region.slice(0, 4), client.region.slice(100, 4)};
  const std::array into{server.region.slice(200, 4), server.region.slice(204, 4)};
  server.queue_pair.post(std::to_array<ReceiveRequest>(
      {{.id = 10, .local = {into.data(), 1}}, {.id = 11, .local = {&into[1], 1}}}));
  const RemoteAddress there = server.region.remote();
  client.queue_pair.post(std::to_array<SendRequest>({
      {.id = 0, .operation = Operation::write, .local = {from.data(), 1}, .remote = there},
      {.id = 1, .local = {from.data(), 1}},
      {.id = 2, .operation = Operation::read, .local = {&from[1], 1}, .remote = there},
      {.id = 3, .local = {&from[1], 1}, .fenced = true},
  }));
  for (std::uint64_t id = 0; id < 4; ++id) EXPECT_EQ(client.next_send().id, id);
  EXPECT_EQ(server.next_receive().id, 10);
  EXPECT_EQ(server.next_receive().id, 11);
  EXPECT_EQ(server.load(200, 8), ascii("abcdabcd"));
}

TEST_F(Batch, OfSendsIsPostedWholeOrNotAtAll) {
  const std::array<Slice, 2> too_many{};
  const auto error_with_last = [&](std::size_t count, const SendRequest& last) {
    std::vector<SendRequest> batch(count - 1, {.id = 1, .operation = Operation::write});
    batch.push_back(last);
    return error_of([&] { client.queue_pair.post(batch); });
  };
  EXPECT_EQ(error_with_last(5, {}), ENOMEM);
  EXPECT_EQ(error_with_last(2, {.local = too_many}), EINVAL);
  EXPECT_EQ(error_with_last(2, {.operation = Operation::receive}), EINVAL);
  client.queue_pair.post(std::span<const SendRequest>{});

  EXPECT_EQ(error_with_last(4, {.id = 2, .operation = Operation::write}), 0);
  for (const std::uint64_t id : {1, 1, 1, 2}) EXPECT_EQ(client.next_send().id, id);
  EXPECT_EQ(client.queue_pair.counters().writes, 4);
}

TEST_F(Batch, OfReceivesIsPostedWholeOrNotAtAll) {
  const std::array<Slice, 2> too_many{};
  const auto error_with = [&](const std::vector<ReceiveRequest>& batch) {
    return error_of([&] { server.queue_pair.post(batch); });
  };
  EXPECT_EQ(error_with({{.id = 1}, {.id = 2}}), 0);
  EXPECT_EQ(error_with({{}, {}, {}}), ENOMEM);
  EXPECT_EQ(error_with({{}, {.local = too_many}}), EINVAL);
  server.connection->disconnect();
  EXPECT_EQ(error_with({{.id = 3}, {.id = 4}}), 0);

  for (const std::uint64_t id : {1, 2, 3, 4}) {
    const Completion completion = server.next_receive();
    EXPECT_EQ(completion.id, id);
    EXPECT_EQ(completion.status, Status::flushed);
  }
  EXPECT_TRUE(is_empty(server.receives));
}

}  // namespace
}  // namespace iwarp::test
