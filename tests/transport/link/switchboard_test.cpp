// What the shared raw socket is given, and which line gets it.
#include "transport/link/segment/switchboard.hpp"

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
    pollfd question{.fd = switchboard->fd(), .events = POLLIN};
    return ::poll(&question, 1, 0) > 0;
  }

  std::shared_ptr<Switchboard> switchboard = std::make_shared<Switchboard>(Address::Family::ipv4);
};

TEST_F(SharedRawSocket, GetsNoDataOfAConnectionWithoutALineEvenOnAListenersPort) {
  const PlainPeer listening{7174};
  listening.listen();
  Line syns{switchboard, loopback(7174), {}, [] {}};
  const PlainPeer client{7175};
  client.connect(7174);
  const PlainPeer server = listening.accept();
  const auto exchange = [&] {
    client.send(test::pattern(1000));
    EXPECT_EQ(server.receive(1000).size(), 1000);
  };
  EXPECT_EQ(syns.take_all().size(), 1);
  {
    Line opening{switchboard, loopback(7174), loopback(7175), [] {}};
    exchange();
    EXPECT_TRUE(has_been_given_anything());
    EXPECT_EQ(opening.take_all().at(0).segment().payload.size(), 1000);
  }
  const Line other{switchboard, loopback(7174), loopback(7176), [] {}};
  exchange();
  EXPECT_FALSE(has_been_given_anything());
}

TEST_F(SharedRawSocket, GivesEachOfThousandsOfLinesItsOwn) {
  std::list<Line> lines;
  for (std::uint16_t port = 10'000; port < 12'000; ++port) {
    lines.emplace_back(switchboard, loopback(7174), loopback(port), [] {});
  }
  std::uint16_t port = 10'000;
  for (Line& line : lines) {
    line.pass_to_kernel({.source_port = port, .destination_port = 7174, .rst = true});
    std::deque<Packet> packets;
    ASSERT_TRUE(test::wait_until([&] { return !(packets = line.take_all()).empty(); }));
    ASSERT_EQ(packets.size(), 1);
    ASSERT_EQ(packets.front().remote, loopback(port++));
  }
}

}  // namespace
}  // namespace iwarp::link
