// Descriptors, calls that do not wait, and the events of a connection.

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/epoll.h>

#include "tests/transport/api/raw_peer.hpp"

namespace iwarp::test {
namespace {

using EventKind = ConnectionEvent::Kind;

bool is_readable(int descriptor, std::chrono::milliseconds timeout = {}) {
  pollfd entry{.fd = descriptor, .events = POLLIN};
  return ::poll(&entry, 1, static_cast<int>(timeout.count())) == 1 && entry.revents == POLLIN;
}

// Sleeps on the descriptor alone, as an event loop does.
ConnectionEvent event_of(Connection& connection) {
  if (!is_readable(connection.descriptor(), kPatience)) throw std::runtime_error{"no event came"};
  return connection.next_event().value();
}

ConnectRequest request_of(Listener& listener) {
  if (!is_readable(listener.descriptor(), kPatience)) throw std::runtime_error{"no request came"};
  return listener.next_request().value();
}

class EventLoop : public testing::TestWithParam<DeviceKind> {
 protected:
  void start(const ConnectParameters& parameters = {}) {
    client.connection = Connection::start_connect(client.queue_pair, listener.local(), parameters);
  }

  void open(const ConnectParameters& asked = {}, const ConnectParameters& answered = {}) {
    start(asked);
    server.connection = request_of(listener).start_accept(server.queue_pair, answered);
    ASSERT_EQ(event_of(*server.connection).kind, EventKind::established);
    ASSERT_EQ(event_of(*client.connection).kind, EventKind::established);
  }

  Endpoint client{{.device = GetParam()}};
  Endpoint server{{.device = GetParam()}};
  Listener listener{server.device, Address::parse(kIpv4)};
};

INSTANTIATE_TEST_SUITE_P(, EventLoop, testing::Values(DeviceKind::iwarp, DeviceKind::roce),
                         [](const auto& kind) { return kind.index == 0 ? "Iwarp" : "Roce"; });

TEST_P(EventLoop, OpensBothEndsFromOneThread) {
  const Buffer question = ascii("question");
  const Buffer answer = ascii("answer");
  EXPECT_FALSE(is_readable(listener.descriptor()));
  start({question});
  ConnectRequest request = request_of(listener);
  EXPECT_FALSE(is_readable(listener.descriptor()));
  EXPECT_FALSE(is_readable(client.connection->descriptor()));
  EXPECT_FALSE(client.connection->next_event());
  EXPECT_TRUE(client.connection->private_data().empty());

  // The initiator gets there with no further call.
  server.connection = request.start_accept(server.queue_pair, {answer});
  for (Endpoint* end : {&server, &client}) {
    const ConnectionEvent event = event_of(*end->connection);
    EXPECT_EQ(event.kind, EventKind::established);
    EXPECT_EQ(event.outcome, Outcome::open);
    EXPECT_FALSE(is_readable(end->connection->descriptor()));
  }
  EXPECT_EQ(copy_of(server.connection->private_data()), question);
  EXPECT_EQ(copy_of(client.connection->private_data()), answer);
  client.post({.operation = Operation::read, .remote = server.region.remote()}, 0, 8);
  EXPECT_EQ(client.next_send().status, Status::success);
}

TEST_P(EventLoop, TellsBothEndsThatAQueuePairWasDestroyed) {
  open();
  client.queue_pair = QueuePair{client.domain, client.sends, client.receives};
  EXPECT_EQ(event_of(*client.connection).kind, EventKind::ended);
  EXPECT_EQ(event_of(*server.connection).kind, EventKind::ended);
}

TEST_P(EventLoop, TellsBothEndsOnceWhyItEndedAndHasFlushedByThen) {
  client.post_receive(1);
  server.post_receive(2);
  open();
  client.connection->disconnect();
  for (const auto& [end, reason] : {std::pair{&client, "the application closed the connection"},
                                    std::pair{&server, "the peer closed the connection"}}) {
    const ConnectionEvent event = event_of(*end->connection);
    EXPECT_EQ(event.kind, EventKind::ended);
    EXPECT_EQ(event.outcome, Outcome::closed);
    EXPECT_EQ(event.reason, reason);
    EXPECT_TRUE(is_readable(end->receives.descriptor()));
    end->connection->disconnect();
    EXPECT_FALSE(is_readable(end->connection->descriptor()));
    EXPECT_FALSE(end->connection->next_event());
    EXPECT_EQ(end->outcome(), Outcome::closed);
  }
}

TEST_P(EventLoop, KeepsBothEventsForAProgramThatComesLate) {
  start();
  request_of(listener).accept(server.queue_pair);
  EXPECT_EQ(client.outcome(), Outcome::closed);
  EXPECT_EQ(event_of(*client.connection).kind, EventKind::established);
  EXPECT_EQ(event_of(*client.connection).kind, EventKind::ended);
}

TEST_P(EventLoop, LeavesOnlyTheEndAfterCallsThatWait) {
  connect(client, server);
  EXPECT_FALSE(client.connection->next_event());
  EXPECT_FALSE(server.connection->next_event());
  server.connection.reset();
  EXPECT_EQ(client.connection->next_event(kPatience).value().kind, EventKind::ended);
}

TEST_P(EventLoop, ReportsARejectAsTheEnd) {
  start();
  request_of(listener).reject(ascii("no"));
  const ConnectionEvent event = event_of(*client.connection);
  EXPECT_EQ(event.kind, EventKind::ended);
  EXPECT_EQ(event.outcome, Outcome::rejected);
  EXPECT_EQ(copy_of(client.connection->private_data()), ascii("no"));
}

TEST_P(EventLoop, GivesUpAConnectThatIsUnanswered) {
  client.post_receive(1);
  start();
  ConnectRequest request = request_of(listener);
  client.connection->disconnect();
  EXPECT_FALSE(is_empty(client.receives));
  EXPECT_EQ(client.connection->next_event().value().outcome, Outcome::local_error);

  server.connection = request.start_accept(server.queue_pair, {.context = &server});
  EXPECT_EQ(event_of(*server.connection).outcome, Outcome::reset);
  EXPECT_EQ(server.connection->context(), &server);
}

TEST_P(EventLoop, MayDestroyAConnectionAtAnyStepOfOpening) {
  for (int round = 0; round < 50; ++round) {
    Endpoint initiator{{.device = GetParam()}};
    QueuePair queue_pair{server.domain, server.sends, server.receives};
    initiator.post_receive(1);
    initiator.connection = Connection::start_connect(initiator.queue_pair, listener.local());
    Connection accepted = request_of(listener).start_accept(queue_pair);
    std::this_thread::sleep_for(std::chrono::microseconds{5 * round});  // any time will do
    initiator.connection.reset();
    ASSERT_FALSE(is_empty(initiator.receives));
    ASSERT_NE(accepted.wait_until_ended(kPatience), Outcome::open);
  }
}

TEST_P(EventLoop, GivesTheContextBackWithEachCompletion) {
  server.post_receive(1, 0, 8);
  server.post_receive(2, 0, 8);
  open({.context = &client}, {.context = &server});
  EXPECT_EQ(client.connection->context(), &client);
  EXPECT_EQ(server.connection->context(), &server);
  EXPECT_EQ(error_of([&] { Connection::start_connect(client.queue_pair, listener.local()); }),
            EINVAL);
  client.post({}, 0, 8);
  EXPECT_EQ(client.next_send().context, &client);
  EXPECT_EQ(server.next_receive().context, &server);
  server.connection.reset();
  EXPECT_EQ(server.next_receive().context, &server);
}

TEST_P(EventLoop, HasAListenerReadableForAsLongAsRequestsWait) {
  Endpoint second{{.device = GetParam()}};
  start();
  second.connection = Connection::start_connect(second.queue_pair, listener.local());
  const ConnectRequest first = request_of(listener);
  EXPECT_NE(request_of(listener).remote(), first.remote());
  EXPECT_FALSE(is_readable(listener.descriptor()));
  EXPECT_FALSE(listener.next_request());
}

TEST_P(EventLoop, HasAQueueReadableForAsLongAsCompletionsWait) {
  open();
  for (std::uint64_t id = 0; id < 3; ++id) server.post_receive(id);
  client.post({});
  client.post({});
  client.next_send();
  client.next_send();

  const int descriptor = server.receives.descriptor();
  for (int left = 2; left > 0; --left) {
    EXPECT_TRUE(is_readable(descriptor));
    EXPECT_FALSE(is_empty(server.receives));
  }
  EXPECT_FALSE(is_readable(descriptor));
  client.post({});
  EXPECT_TRUE(is_readable(descriptor, kPatience));
  EXPECT_EQ(server.next_receive().id, 2);
  EXPECT_FALSE(is_readable(descriptor));
  EXPECT_EQ(server.receives.descriptor(), descriptor);
}

TEST_P(EventLoop, LosesNoEdgeWhileAnotherThreadSends) {
  constexpr int kMessages = 5000;
  open();
  const Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
  epoll_event event{.events = EPOLLIN | EPOLLET};
  ASSERT_EQ(::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, server.receives.descriptor(), &event), 0);
  for (int i = 0; i < 16; ++i) server.post_receive(0);
  auto sending = std::async(std::launch::async, [&] {
    for (int i = 0; i < kMessages; ++i) {
      client.post({});
      if (i >= 3) client.next_send();
    }
  });
  for (int received = 0; received < kMessages;) {
    ASSERT_EQ(::epoll_wait(epoll.get(), &event, 1, static_cast<int>(kPatience.count())), 1);
    for (; !is_empty(server.receives); ++received) server.post_receive(0);
  }
  sending.get();
}

TEST_P(EventLoop, ClosesEachDescriptorWithItsObject) {
  start();
  ConnectRequest kept = request_of(listener);
  server.connection = kept.start_accept(server.queue_pair);
  const std::array descriptors{server.connection->descriptor(), server.sends.descriptor()};
  event_of(*server.connection);
  event_of(*client.connection);
  const Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
  epoll_event event{.events = EPOLLOUT};
  for (const int descriptor : descriptors)
    ASSERT_EQ(::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, descriptor, &event), 0);

  // The request and the queue pair still hold what is behind them.
  server.connection.reset();
  server.sends = CompletionQueue{server.device, 1};
  EXPECT_EQ(::epoll_wait(epoll.get(), &event, 1, 0), 0);
}

TEST(ConnectionEvents, TellOfARefusalWithoutThrowing) {
  Endpoint client{{.strict = true}};
  const RawListener closed_port;
  Connection connection = Connection::start_connect(client.queue_pair, closed_port.address());
  const ConnectionEvent event = event_of(connection);
  EXPECT_EQ(event.outcome, Outcome::refused);
  EXPECT_EQ(event.reason, "nothing listens on the port");
}

TEST(ConnectionEvents, TellOfAReset) {
  Endpoint device;
  RawPeer::initiate(device).reset();
  EXPECT_EQ(event_of(*device.connection).reason, "the peer reset the connection");
}

TEST(ConnectionEvents, TellWhoSentATerminateAndForWhat) {
  Endpoint client;
  Endpoint server;
  connect(client, server);
  client.post({.operation = Operation::read, .remote = server.region.remote(8190)}, 0, 8);
  const ConnectionEvent event = event_of(*client.connection);
  EXPECT_EQ(event.outcome, Outcome::terminated);
  EXPECT_EQ(event.reason, "the peer sent a Terminate: a request reached outside its region");
  EXPECT_EQ(event_of(*server.connection).reason,
            "this side sent a Terminate: a request reached outside its region");
}

}  // namespace
}  // namespace iwarp::test
