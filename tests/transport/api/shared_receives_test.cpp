// One receive queue for several queue pairs.

#include <gtest/gtest.h>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

class SharedReceives : public testing::Test {
 protected:
  struct Pair {
    explicit Pair(SharedReceives& test)
        : queue_pair{test.server.domain, test.server.sends, test.server.receives, test.shared} {
      Listener listener{test.server.device, Address::parse(kIpv4)};
      auto connecting = start_connecting(client, listener.local());
      connection = next_request(listener).accept(queue_pair, {.context = this});
      connecting.get();
    }

    Endpoint client;
    QueuePair queue_pair;
    std::optional<Connection> connection;
  };

  void post(std::uint64_t id) {
    const Slice room = server.region.slice(8 * id, 8);
    shared.post(ReceiveRequest{.id = id, .local = {&room, 1}});
  }

  Endpoint server;
  SharedReceiveQueue shared{server.domain, 4};
};

TEST_F(SharedReceives, GoToWhoeverSendsNextAndOutlastAConnection) {
  Pair first{*this};
  Pair second{*this};
  for (std::uint64_t id = 0; id < 3; ++id) post(id);
  std::uint64_t id = 0;
  for (Pair* pair : {&second, &first, &second}) {
    if (id == 2) first.connection->disconnect();
    pair->client.store(0, pattern(id + 1));
    pair->client.post({}, 0, id + 1);
    const Completion received = server.next_receive();
    EXPECT_EQ(received.id, id);
    EXPECT_EQ(received.context, pair);
    EXPECT_EQ(received.queue_pair, pair->queue_pair.number());
    EXPECT_EQ(server.load(8 * id, received.length), pattern(id + 1));
    EXPECT_EQ(shared.size(), 2 - id++);
  }
}

TEST_F(SharedReceives, AreWaitedForByEachSender) {
  std::array<Pair, 2> pairs{Pair{*this}, Pair{*this}};
  for (Pair& pair : pairs) {
    pair.client.post({});
    ASSERT_TRUE(wait_until([&] { return pair.queue_pair.counters().receive_waits == 1; }));
  }
  shared.post(std::array<ReceiveRequest, 2>{});
  for (Pair& pair : pairs) EXPECT_EQ(pair.client.next_send().status, Status::success);
}

TEST_F(SharedReceives, RefuseWhatDoesNotFit) {
  EXPECT_EQ(error_of([&] { const SharedReceiveQueue none{server.domain, 0}; }), EINVAL);
  EXPECT_EQ(error_of([&] { const SharedReceiveQueue wide{server.domain, 1, 17}; }), EINVAL);
  post(0);
  EXPECT_EQ(error_of([&] { shared.post(std::array<ReceiveRequest, 4>{}); }), ENOMEM);
  EXPECT_EQ(shared.size(), 1);

  QueuePair sharing{server.domain, server.sends, server.receives, shared};
  EXPECT_EQ(error_of([&] { sharing.post(ReceiveRequest{}); }), EINVAL);
  EXPECT_EQ(error_of([&] { sharing.post(std::array<ReceiveRequest, 2>{}); }), EINVAL);
  const Endpoint other;
  EXPECT_EQ(
      error_of([&] { const QueuePair foreign{other.domain, other.sends, other.receives, shared}; }),
      EINVAL);
}

}  // namespace
}  // namespace iwarp::test
