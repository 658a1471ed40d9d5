// What a program sees, with real nodes on the software device.
#include <poll.h>

#include <future>
#include <latch>

#include "tests/support/ports.hpp"
#include "tests/transport/rds/nodes.hpp"

namespace iwarp::test {
namespace {

using rds::Endpoint;
using rds::kNoWait;
using rds::Node;
using rds::Socket;
using std::errc;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Optional;

bool is_ready(Socket& socket, short event, std::chrono::milliseconds limit = {}) {
  pollfd question{socket.descriptor(), event};
  return poll(&question, 1, static_cast<int>(limit.count())) == 1;
}

// Returns how many messages were taken before the port was congested.
std::uint64_t congest(Socket& from, const Endpoint& to, std::size_t size) {
  std::uint64_t sent = 0;
  EXPECT_TRUE(wait_until([&] {
    std::error_code error;
    while (!(error = from.send(to, numbered(sent, size), kNoWait))) ++sent;
    return error == errc::no_buffer_space;
  }));
  return sent;
}

class RdsSocket : public testing::Test {
 protected:
  Node a{on_loopback()};
  Node b{on_loopback()};
  Socket from = a.bind();
  Socket to = b.bind(4000);
  // A node that does not run.
  const Endpoint absent{on_loopback(free_port()), 4000};
};

TEST(RdsNode, CarriesEverySizeOverIpv4AndIpv6) {
  for (const char* any_port : {"127.0.0.1:0", "[::1]:0"}) {
    Socket from = Node{Address::parse(any_port)}.bind();
    Socket to = Node{Address::parse(any_port)}.bind();
    std::vector<std::byte> buffer(rds::kMaxMessageSize);
    for (const std::size_t size : {0, 1, 16383, 16384, 16385, 32768, 65536, 1 << 20}) {
      ASSERT_EQ(from.send(to.endpoint(), numbered(size, size)), kNoError);
      ASSERT_THAT(to.receive(buffer, kPatience), Optional(FieldsAre(from.endpoint(), size)));
      EXPECT_TRUE(std::ranges::equal(Bytes{buffer}.first(size), numbered(size, size))) << size;
    }
  }
}

TEST(RdsNode, RefusesBadAddressesOptionsAndPorts) {
  const auto error_of_node = [](const Address& address, const rds::NodeOptions& options = {}) {
    return error_thrown_by([&] { Node{address, options}; });
  };
  EXPECT_EQ(error_of_node(Address::parse("0.0.0.0:0")), errc::invalid_argument);
  EXPECT_EQ(error_of_node(Address::parse("[::]:0")), errc::invalid_argument);
  EXPECT_EQ(error_of_node(on_loopback(), {.receive_depth = 7}), errc::invalid_argument);
  EXPECT_EQ(error_of_node(on_loopback(), {.max_peers = 0}), errc::invalid_argument);
  EXPECT_EQ(error_of_node(on_loopback(), {.peer_timeout = 0ms}), errc::invalid_argument);

  Node node{on_loopback()};
  Socket socket = node.bind(7);
  EXPECT_EQ(error_of_node(node.address()), errc::address_in_use);
  EXPECT_EQ(error_thrown_by([&] { node.bind(7); }), errc::address_in_use);
  EXPECT_EQ(error_thrown_by([&] { node.bind(1); }), errc::invalid_argument);
  EXPECT_EQ(error_thrown_by([&] { node.bind(8, {.send_buffer = 0}); }), errc::invalid_argument);
  EXPECT_EQ(socket.close(), kNoError);
  EXPECT_EQ(node.bind(7).endpoint().port, 7);
}

TEST_F(RdsSocket, RefusesWhatCannotBeSent) {
  EXPECT_EQ(from.send(to.endpoint(), numbered(0, rds::kMaxMessageSize + 1)), errc::message_size);
  EXPECT_EQ(a.bind(0, {.send_buffer = 1000}).send(to.endpoint(), numbered(0, 1001)),
            errc::message_size);
  EXPECT_EQ(send_text(from, {Address::parse("0.0.0.0:9"), 5}, ""), errc::invalid_argument);
  EXPECT_EQ(send_text(from, {on_loopback(), 5}, ""), errc::invalid_argument);
  EXPECT_EQ(send_text(from, {Address::parse("[::1]:9"), 5}, ""),
            errc::address_family_not_supported);
  EXPECT_EQ(from.close(), kNoError);
  EXPECT_EQ(send_text(from, to.endpoint(), ""), errc::bad_file_descriptor);
  EXPECT_EQ(counter(a, "send_queued"), 0);
}

TEST_F(RdsSocket, OpensTheDeviceAndOneConnectionWhenTheyAreNeeded) {
  EXPECT_EQ(a.snapshot().device, "");
  Socket second = a.bind();
  ASSERT_EQ(send_text(from, to.endpoint(), "one"), kNoError);
  ASSERT_EQ(send_text(second, to.endpoint(), "two"), kNoError);
  EXPECT_EQ(receive_text(to), "one");
  EXPECT_EQ(receive_text(to), "two");
  ASSERT_EQ(send_text(to, second.endpoint(), "three"), kNoError);
  EXPECT_EQ(receive_text(second), "three");
  EXPECT_EQ(receive_text(from, 1ms), "(nothing)");
  EXPECT_EQ(a.snapshot().device, "iwarp0");
  EXPECT_THAT(a.snapshot().connections,
              ElementsAre(FieldsAre(b.address(), rds::Snapshot::State::up, true, false, 3, 2, 0)));
}

TEST_F(RdsSocket, TruncatesToTheBufferAndSaysSo) {
  ASSERT_EQ(send_text(from, to.endpoint(), "truncated"), kNoError);
  std::array<char, 5> start{};
  EXPECT_EQ(to.receive(std::as_writable_bytes(std::span{start}), kPatience)->size, 9);
  EXPECT_EQ(std::string_view(start.data(), start.size()), "trunc");
  EXPECT_EQ(receive_text(to, kNoWait), "(nothing)");
}

TEST_F(RdsSocket, AnswersPingsAndSendsToItself) {
  for (const Address& node : {b.address(), a.address()}) {
    ASSERT_EQ(send_text(from, {node, rds::kPingPort}, "anyone?"), kNoError);
    EXPECT_THAT(from.receive({}, kPatience), Optional(FieldsAre(Endpoint{node, 0}, 0)));
  }
  Socket neighbour = a.bind(0, {.receive_buffer = 128});
  ASSERT_EQ(send_text(from, neighbour.endpoint(), "next door"), kNoError);
  EXPECT_EQ(send_text(from, neighbour.endpoint(), "more", kNoWait), errc::no_buffer_space);
  EXPECT_EQ(receive_text(neighbour), "next door");
  EXPECT_EQ(send_text(from, neighbour.endpoint(), "more", kNoWait), kNoError);
}

TEST_F(RdsSocket, AcknowledgesAndDiscardsForAnUnboundPort) {
  ASSERT_EQ(send_text(from, {b.address(), 9}, "nobody"), kNoError);
  EXPECT_EQ(from.flush(kPatience), kNoError);
  EXPECT_EQ(counter(b, "recv_drop_no_sock"), 1);
}

TEST_F(RdsSocket, IsAcknowledgedUnaskedAndWithoutTheReceiversHelp) {
  ASSERT_EQ(send_text(from, to.endpoint(), "one"), kNoError);
  EXPECT_EQ(receive_text(to), "one");
  ASSERT_EQ(send_text(from, to.endpoint(), "two"), kNoError);
  EXPECT_TRUE(wait_until([&] { return a.snapshot().ports.at(0).send_queued == 0; }));
  EXPECT_THAT(b.snapshot().receive_queue,
              ElementsAre(FieldsAre(a.address(), 4000, from.endpoint().port, 2, 3)));
}

TEST_F(RdsSocket, WaitsForANodeThatStartsLater) {
  Socket small = a.bind(0, {.send_buffer = 128});
  ASSERT_EQ(send_text(small, absent, "early"), kNoError);
  EXPECT_EQ(send_text(small, absent, "full", 1ms), errc::resource_unavailable_try_again);
  EXPECT_EQ(small.flush(1ms), errc::timed_out);
  auto blocked = std::async([&] { return send_text(small, {absent.node, 0}, "ping"); });
  ASSERT_TRUE(reaches(a, "conn_reset", 1));
  const Node late{absent.node};
  EXPECT_EQ(blocked.get(), kNoError);
  EXPECT_EQ(receive_text(small), "");
}

TEST_F(RdsSocket, CancelsOnlyItsOwnMessagesToThatPort) {
  Socket other = a.bind();
  ASSERT_EQ(send_text(from, absent, "cancelled"), kNoError);
  ASSERT_EQ(send_text(from, {absent.node, 4001}, "another port"), kNoError);
  ASSERT_EQ(send_text(other, absent, "another socket"), kNoError);
  EXPECT_EQ(from.cancel(absent), 1);
  EXPECT_EQ(from.cancel(to.endpoint()), 0);
  EXPECT_THAT(a.snapshot().send_queue,
              ElementsAre(FieldsAre(absent.node, from.endpoint().port, 4001, 0, 12),
                          FieldsAre(absent.node, other.endpoint().port, 4000, 0, 14)));
  EXPECT_EQ(from.close(1ms), errc::timed_out);
  EXPECT_EQ(other.close(), errc::timed_out);
  EXPECT_THAT(a.snapshot().send_queue, IsEmpty());
}

TEST_F(RdsSocket, LingersUntilEverythingHasArrived) {
  {
    Socket leaving = Node{on_loopback()}.bind();
    for (int count = 0; count < 30; ++count) {
      ASSERT_EQ(leaving.send(to.endpoint(), numbered(count, 50'000)), kNoError);
    }
    EXPECT_EQ(leaving.close(kPatience), kNoError);
  }
  for (int count = 0; count < 30; ++count) EXPECT_EQ(receive_number(to), count);
  ASSERT_TRUE(wait_until(
      [&] { return b.snapshot().connections.at(0).state == rds::Snapshot::State::down; }));
  EXPECT_EQ(counter(b, "conn_reset"), 0) << "a goodbye is no failure";
}

TEST_F(RdsSocket, ClosingEndsTheWaitsOfOtherThreads) {
  Socket socket = a.bind(0, {.send_buffer = 128});
  ASSERT_EQ(send_text(socket, absent, "stuck"), kNoError);
  auto receiver = std::async([&] { return receive_text(socket, rds::kForever); });
  auto flusher = std::async([&] { return socket.flush(); });
  auto sender = std::async([&] { return send_text(socket, absent, "more", rds::kForever); });
  ASSERT_TRUE(reaches(a, "send_queue_full", 1));
  EXPECT_EQ(socket.close(), errc::timed_out);
  EXPECT_EQ(receiver.get(), "(nothing)");
  EXPECT_EQ(flusher.get(), errc::bad_file_descriptor);
  EXPECT_EQ(sender.get(), errc::bad_file_descriptor);
}

TEST_F(RdsSocket, ServesManyThreadsAtOnce) {
  const auto echo = [this] {
    Socket client = a.bind();
    Socket server = b.bind();
    constexpr std::uint64_t kRounds = 300;
    auto served = std::async(std::launch::async, [&] {
      for (std::uint64_t count = 0; count < kRounds; ++count) {
        ASSERT_EQ(receive_number(server), count);
        ASSERT_EQ(server.send(client.endpoint(), numbered(count, 64)), kNoError);
      }
    });
    for (std::uint64_t count = 0; count < kRounds; ++count) {
      ASSERT_EQ(client.send(server.endpoint(), numbered(count, 5000)), kNoError);
      ASSERT_EQ(receive_number(client), count);
    }
    served.get();
  };
  const std::array threads{std::jthread{echo}, std::jthread{echo}, std::jthread{echo}};
}

TEST_F(RdsSocket, AStalledPortDoesNotStopTheOthers) {
  Socket stalled = b.bind(0, {.receive_buffer = 100'000});
  const std::uint64_t sent = congest(from, stalled.endpoint(), 30'000);
  for (int count = 0; count < 200; ++count) {
    ASSERT_EQ(from.send(to.endpoint(), numbered(count, 60'000), kPatience), kNoError);
    ASSERT_EQ(receive_number(to), count);
  }
  EXPECT_TRUE(b.snapshot().ports.back().congested);

  auto blocked = std::async([&] { return from.send(stalled.endpoint(), numbered(sent, 8)); });
  ASSERT_TRUE(reaches(a, "cong_send_blocked", 1));
  for (std::uint64_t count = 0; count <= sent; ++count) ASSERT_EQ(receive_number(stalled), count);
  EXPECT_EQ(blocked.get(), kNoError);
  EXPECT_EQ(counter(b, "conn_reset"), 0);
}

TEST_F(RdsSocket, DescriptorIsReadableWhileMessagesWait) {
  EXPECT_FALSE(is_ready(to, POLLIN));
  for (const char* text : {"one", "two"}) {
    ASSERT_EQ(send_text(from, to.endpoint(), text), kNoError);
    EXPECT_TRUE(is_ready(to, POLLIN, kPatience));
    EXPECT_EQ(receive_text(to, kNoWait), text);
    EXPECT_FALSE(is_ready(to, POLLIN));
  }
  ASSERT_EQ(send_text(from, to.endpoint(), "blocking works too"), kNoError);
  EXPECT_EQ(receive_text(to), "blocking works too");
}

TEST_F(RdsSocket, DescriptorIsWritableOnceARefusedSendCouldSucceed) {
  Socket stalled = b.bind(0, {.receive_buffer = 1000});
  EXPECT_TRUE(is_ready(from, POLLOUT));
  congest(from, stalled.endpoint(), 1000);
  EXPECT_FALSE(is_ready(from, POLLOUT));
  EXPECT_EQ(stalled.close(), kNoError);
  EXPECT_TRUE(is_ready(from, POLLOUT, kPatience));

  Socket small = a.bind(0, {.send_buffer = 128});
  ASSERT_EQ(send_text(small, absent, "fills it"), kNoError);
  EXPECT_EQ(send_text(small, absent, "", kNoWait), errc::resource_unavailable_try_again);
  EXPECT_FALSE(is_ready(small, POLLOUT));
  small.cancel(absent);
  EXPECT_TRUE(is_ready(small, POLLOUT));
}

TEST_F(RdsSocket, IsListedAndReadFromOutside) {
  // Enough that the answer needs several writes.
  for (int count = 0; count < 20'000; ++count) ASSERT_EQ(send_text(from, absent, "x"), kNoError);
  EXPECT_THAT(rds::running_nodes(), testing::IsSupersetOf({a.address(), b.address()}));
  const rds::Snapshot snapshot = rds::fetch_snapshot(a.address(), kPatience);
  EXPECT_EQ(snapshot.node, a.address());
  EXPECT_EQ(snapshot.send_queue.size(), 20'000);
  EXPECT_EQ(counter(snapshot, "send_queued"), 20'000);
  EXPECT_EQ(error_thrown_by([&] { rds::fetch_snapshot(absent.node); }), errc::connection_refused);
}

TEST(RdsNode, EightThatStartAtOnceEndWithOneConnectionForEachPair) {
  constexpr std::size_t kNodes = 8;
  constexpr std::uint64_t kMessages = 20;
  std::vector<Node> nodes;
  std::vector<Socket> sockets;
  sockets.reserve(kNodes);
  for (std::size_t index = 0; index < kNodes; ++index) {
    sockets.push_back(nodes.emplace_back(on_loopback()).bind());
  }
  std::latch start{kNodes};
  const auto talk = [&](Socket& own) {
    start.arrive_and_wait();
    for (std::uint64_t count = 0; count < kMessages; ++count) {
      for (const Socket& other : sockets)
        ASSERT_EQ(own.send(other.endpoint(), numbered(count, 8)), kNoError);
    }
    std::map<std::uint16_t, std::uint64_t> next_from;
    std::array<std::byte, 8> message{};
    for (std::size_t count = 0; count < kNodes * kMessages; ++count) {
      const auto received = own.receive(message, kPatience);
      ASSERT_TRUE(received);
      ASSERT_EQ(number_of(message), next_from[received->from.node.port]++);
    }
    EXPECT_EQ(own.flush(kPatience), kNoError);
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kNodes);
    for (Socket& socket : sockets) threads.emplace_back(talk, std::ref(socket));
  }

  // For each pair, its ends that are up as initiator and as responder.
  using Roles = std::map<std::pair<std::uint16_t, std::uint16_t>, std::multiset<bool>>;
  EXPECT_TRUE(wait_until([&] {
    Roles roles;
    for (const Node& node : nodes) {
      const std::uint16_t own = node.address().port;
      for (const auto& connection : node.snapshot().connections) {
        if (connection.state != rds::Snapshot::State::up) return false;
        roles[std::minmax(own, connection.peer.port)].insert(connection.initiator);
      }
    }
    return roles.size() == kNodes * (kNodes - 1) / 2 && std::ranges::all_of(roles, [](auto& pair) {
             return pair.second == std::multiset{false, true};
           });
  }));
}

}  // namespace
}  // namespace iwarp::test
