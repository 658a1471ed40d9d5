// What the shared raw socket is given, and which flow gets it.
#include "transport/link/segment/demultiplexer.hpp"

#include <gmock/gmock.h>
#include <poll.h>

#include <list>

#include "tests/support/wait.hpp"
#include "tests/transport/link/plain_peer.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {
namespace {

using test::PlainPeer;

Address loopback(std::uint16_t port) {
  return loopback_like({.family = Address::Family::ipv4, .port = port});
}

class SharedRawSocket : public testing::Test {
 protected:
  bool has_been_given_anything() const {
    pollfd question{.fd = demultiplexer->fd(), .events = POLLIN};
    return ::poll(&question, 1, 0) > 0;
  }

  std::shared_ptr<Demultiplexer> demultiplexer =
      std::make_shared<Demultiplexer>(Address::Family::ipv4);
};

TEST_F(SharedRawSocket, GetsNoDataOfAConnectionWithoutAFlowEvenOnAListenersPort) {
  const PlainPeer listening{7174};
  listening.listen();
  Flow syns{demultiplexer, loopback(7174), {}, [] {}};
  const PlainPeer client{7175};
  client.connect(7174);
  const PlainPeer server = listening.accept();
  const auto exchange = [&] {
    client.send(test::pattern(1000));
    EXPECT_EQ(server.receive(1000).size(), 1000);
  };
  EXPECT_EQ(syns.take_all().size(), 1);
  {
    Flow opening{demultiplexer, loopback(7174), loopback(7175), [] {}};
    exchange();
    EXPECT_TRUE(has_been_given_anything());
    EXPECT_EQ(opening.take_all().at(0).segment().payload.size(), 1000);
  }
  const Flow other{demultiplexer, loopback(7174), loopback(7176), [] {}};
  exchange();
  EXPECT_FALSE(has_been_given_anything());
}

TEST_F(SharedRawSocket, GivesEachOfThousandsOfFlowsItsOwn) {
  std::list<Flow> flows;
  for (std::uint16_t port = 10'000; port < 12'000; ++port) {
    flows.emplace_back(demultiplexer, loopback(7174), loopback(port), [] {});
  }
  std::uint16_t port = 10'000;
  for (Flow& flow : flows) {
    flow.pass_to_kernel({.source_port = port, .destination_port = 7174, .rst = true});
    std::deque<Packet> packets;
    ASSERT_TRUE(test::wait_until([&] { return !(packets = flow.take_all()).empty(); }));
    ASSERT_EQ(packets.size(), 1);
    ASSERT_EQ(packets.front().remote, loopback(port++));
  }
}

}  // namespace
}  // namespace iwarp::link
