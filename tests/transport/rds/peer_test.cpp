// A real node against peers that fail, race, restart or misbehave.
#include <list>

#include "tests/support/ports.hpp"
#include "tests/transport/rds/nodes.hpp"
#include "tests/transport/rds/raw_node.hpp"

namespace iwarp::test {
namespace {

using rds::Header;
using rds::Rejection;
using testing::ElementsAre;

class RdsPeer : public testing::Test {
 protected:
  // Nodes on loopback are ordered by their ports.
  static std::array<Address, 3> three_in_order() {
    std::array ports{free_port(), free_port(), free_port()};
    std::ranges::sort(ports);
    return {on_loopback(ports[0]), on_loopback(ports[1]), on_loopback(ports[2])};
  }

  void restart_with(const rds::NodeOptions& options) {
    node = rds::Node{on_loopback(), options};
    socket = node.bind(4000);
  }
  void expect_to_serve_others() {
    rds::Socket other = rds::Node{on_loopback()}.bind();
    ASSERT_EQ(send_text(other, socket.endpoint(), "still there"), kNoError);
    EXPECT_EQ(receive_text(socket), "still there");
  }
  static Header to_the_socket(std::uint64_t sequence) {
    return {.sequence = sequence, .length = 8, .source_port = 5, .destination_port = 4000};
  }

  const std::array<Address, 3> addresses = three_in_order();
  const Address lower = addresses[0];
  const Address higher = addresses[2];
  // No test outlasts a tenth of this, after which a node gives way in any race.
  rds::Node node{addresses[1], {.peer_timeout = 1h}};
  rds::Socket socket = node.bind(4000);
};

TEST_F(RdsPeer, WinsARaceWithAHigherNodeAndRefusesItsLateRequest) {
  RawNode listener{higher};
  listener.listen();
  ASSERT_EQ(send_text(socket, {higher, 5}, "mine"), kNoError);
  listener.await_request();
  EXPECT_EQ(RawNode{higher}.call(node.address()), Rejection::lost_race);
  listener.accept(listener.greeting.emit());
  listener.send_map();
  EXPECT_EQ(listener.next_message().length, 4);
  EXPECT_EQ(RawNode{higher}.call(node.address()), Rejection::lost_race);
  EXPECT_EQ(counter(node, "conn_reset"), 0);
}

TEST_F(RdsPeer, GivesWayToALowerNode) {
  RawNode listener{lower};
  listener.listen();
  ASSERT_EQ(send_text(socket, {lower, 5}, "mine"), kNoError);
  listener.await_request();
  RawNode caller{lower};
  caller.come_up(node.address());
  EXPECT_EQ(caller.next_message().length, 4);
  EXPECT_EQ(counter(node, "ib_connect_raced"), 1);
  EXPECT_EQ(counter(node, "conn_reset"), 0);
}

TEST_F(RdsPeer, TriesAgainAfterEveryRejection) {
  RawNode listener{lower};
  listener.listen();
  ASSERT_EQ(send_text(socket, {lower, 5}, "mine"), kNoError);
  for (const Rejection rejection : {Rejection::lost_race, Rejection::incompatible, Rejection{77}}) {
    listener.await_request();
    listener.reject(rejection);
  }
  listener.await_request();
  EXPECT_EQ(counter(node, "conn_reset"), 2);
}

TEST_F(RdsPeer, ReplacesAConnectionThatOnlyThePeerSawFail) {
  for (const Address& peer : {lower, higher}) {
    RawNode stale{peer};
    stale.come_up(node.address());
    stale.send(to_the_socket(1), numbered(1, 8));
    EXPECT_EQ(receive_number(socket), 1);
    ASSERT_EQ(send_text(socket, {peer, 5}, "again"), kNoError);
    EXPECT_FALSE(stale.next_message().retransmitted);

    RawNode fresh{peer};
    ++fresh.greeting.attempt;
    fresh.come_up(node.address());
    stale.await_disconnection();
    const Header repeated = fresh.next_message();
    EXPECT_TRUE(repeated.sequence == 1 && repeated.retransmitted && repeated.ack_required);
    fresh.send(to_the_socket(1), numbered(1, 8));
    fresh.send(to_the_socket(2), numbered(2, 8));
    EXPECT_EQ(receive_number(socket), 2);
  }
  EXPECT_EQ(counter(node, "ib_listen_closed_stale"), 2);
  EXPECT_EQ(counter(node, "recv_drop_old_seq"), 2);
}

TEST_F(RdsPeer, CallsBackWithNothingToSendSinceThePeerMayNotKnow) {
  RawNode listener{lower};
  listener.listen();
  {
    RawNode caller{lower};
    caller.come_up(node.address());
    ASSERT_TRUE(reaches(node, "cong_update_received", 1));
  }
  listener.await_request();
}

TEST_F(RdsPeer, EndsAConnectionWhosePeerStaysSilent) {
  restart_with({.peer_timeout = 500ms});
  RawNode mute{lower};
  ASSERT_EQ(mute.call(node.address()), std::nullopt);
  RawNode deaf{higher};
  deaf.come_up(node.address());
  ASSERT_EQ(send_text(socket, {higher, 5}, "never acknowledged"), kNoError);
  mute.await_disconnection();
  deaf.await_disconnection();
  EXPECT_GE(counter(node, "conn_timed_out"), 2);
}

TEST_F(RdsPeer, ReportsWhatIsInDoubtAfterARestart) {
  rds::Socket small = node.bind(0, {.send_buffer = 256});
  const rds::Endpoint peer{lower, 4000};
  {
    RawNode doomed{lower};
    doomed.come_up(node.address());
    for (const std::uint64_t number : {1, 2}) {
      ASSERT_EQ(small.send(peer, numbered(number, 8)), kNoError);
      doomed.next_message();
    }
  }
  const rds::Node reborn{lower};
  EXPECT_EQ(small.flush(kPatience), std::errc::connection_reset);
  EXPECT_EQ(send_text(small, peer, "no room"), std::errc::connection_reset);
  EXPECT_THAT(small.take_in_doubt(), ElementsAre(testing::FieldsAre(peer, numbered(1, 8)),
                                                 testing::FieldsAre(peer, numbered(2, 8))));
  ASSERT_EQ(send_text(small, {lower, rds::kPingPort}, ""), kNoError);
  EXPECT_EQ(small.flush(kPatience), kNoError);
  EXPECT_EQ(counter(reborn, "recv_ping"), 1);
  EXPECT_EQ(counter(reborn, "recv_drop_no_sock"), 0);
}

TEST_F(RdsPeer, TakesTheFirstMessagesOfASenderThatHasRestarted) {
  for (const char* text : {"first life", "second life"}) {
    rds::Socket sender = rds::Node{lower}.bind();
    ASSERT_EQ(send_text(sender, socket.endpoint(), text), kNoError);
    EXPECT_EQ(receive_text(socket), text);
  }
  EXPECT_EQ(counter(node, "conn_peer_restarted"), 1);
}

TEST_F(RdsPeer, RejectsAnotherVersionAndAFalseAddress) {
  std::vector<std::byte> version_4 = RawNode{lower}.greeting.emit();
  version_4.at(8) = std::byte{4};
  EXPECT_EQ(RawNode{lower}.call(node.address(), version_4), Rejection::incompatible);
  EXPECT_EQ(RawNode{lower}.call(node.address(), {}), Rejection::incompatible);
  EXPECT_EQ(RawNode{Address::parse("127.0.0.9:9")}.call(node.address()), Rejection::incompatible);
  EXPECT_EQ(RawNode{node.address()}.call(node.address()), Rejection::incompatible);
  EXPECT_EQ(counter(node, "conn_bad_version"), 4);
  EXPECT_TRUE(node.snapshot().connections.empty());

  RawNode listener{lower};
  listener.listen();
  ASSERT_EQ(send_text(socket, {lower, 5}, ""), kNoError);
  listener.await_request();
  listener.accept(version_4);
  EXPECT_TRUE(reaches(node, "conn_bad_version", 5));
}

TEST_F(RdsPeer, DropsTheConnectionThatBringsABadFrameAndCountsIt) {
  const auto frame = [](const Header& header, std::size_t size) {
    std::vector<std::byte> bytes(std::max(size, rds::kHeaderSize));
    header.emit(bytes);
    bytes.resize(size);
    return bytes;
  };
  std::vector<std::byte> damaged = frame(to_the_socket(1), 56);
  damaged.at(3) ^= std::byte{1};
  const std::pair<std::vector<std::byte>, const char*> cases[] = {
      {damaged, "recv_drop_bad_checksum"},
      {frame({}, 20), "recv_drop_bad_length"},
      {frame(to_the_socket(1), 57), "recv_drop_bad_length"},
      {frame({.sequence = 1, .length = 0xFFFFFFFF}, rds::kMaxFrameSize), "recv_drop_bad_length"},
      {frame({.sequence = 1, .length = 20000}, rds::kMaxFrameSize + 1), "recv_drop_bad_length"},
      {frame({.ack = 9}, 48), "recv_drop_bad_header"},
  };
  for (const auto& [bytes, name] : cases) {
    const std::uint64_t before = counter(node, name);
    RawNode peer{lower};
    peer.come_up(node.address());
    peer.send_frame(bytes);
    peer.await_disconnection();
    EXPECT_TRUE(reaches(node, name, before + 1)) << bytes.size();
  }
  expect_to_serve_others();
}

TEST_F(RdsPeer, BoundsWhatAPeerSendsToACongestedPort) {
  ASSERT_EQ(socket.close(), kNoError);
  socket = node.bind(4000, {.receive_buffer = 1280, .overdraft = 1280});
  RawNode peer{lower};
  peer.come_up(node.address());
  for (std::uint64_t count = 1; count <= 30; ++count)
    peer.send(to_the_socket(count), numbered(count, 8));
  peer.await_disconnection();
  EXPECT_EQ(node.snapshot().receive_queue.size(), 20);
  EXPECT_EQ(counter(node, "recv_drop_overdraft"), 1);
}

TEST_F(RdsPeer, ForgetsPeersThatOnlyConnectAndKeepsThoseInUse) {
  restart_with({.max_peers = 3, .peer_timeout = 1h});
  rds::Socket honest = rds::Node{on_loopback()}.bind();
  ASSERT_EQ(send_text(honest, socket.endpoint(), "before"), kNoError);
  EXPECT_EQ(receive_text(socket), "before");
  std::list<RawNode> idlers;
  for (std::uint16_t port = 1; port <= 12; ++port) {
    ASSERT_EQ(idlers.emplace_back(on_loopback(port)).call(node.address()), std::nullopt);
    EXPECT_LE(node.snapshot().connections.size(), 3);
  }
  EXPECT_EQ(counter(node, "conn_evicted"), 10);

  ASSERT_EQ(send_text(socket, {lower, 5}, "waits"), kNoError);
  ASSERT_EQ(send_text(socket, {higher, 5}, "waits"), kNoError);
  EXPECT_EQ(send_text(socket, {addresses[1], 5}, "one too many"), std::errc::no_space_on_device);
  EXPECT_EQ(RawNode{addresses[1]}.call(node.address()), Rejection::too_many_peers);
  ASSERT_EQ(send_text(honest, socket.endpoint(), "after"), kNoError);
  EXPECT_EQ(receive_text(socket), "after");
}

TEST_F(RdsPeer, ForgetsAQuietPeerForANewOneAndBothGoOn) {
  restart_with({.max_peers = 1, .peer_timeout = 300ms});
  std::array nodes{rds::Node{on_loopback()}, rds::Node{on_loopback()}};
  std::array senders{nodes[0].bind(), nodes[1].bind()};
  for (const std::uint64_t count : {0, 1, 2}) {
    // A message that crosses the goodbye can draw a reset that overtakes it, and is then in doubt.
    ASSERT_TRUE(wait_until([&] {
      return std::ranges::none_of(nodes.at(count % 2).snapshot().connections, [](const auto& each) {
        return each.state == rds::Snapshot::State::up;
      });
    }));
    ASSERT_EQ(senders.at(count % 2).send(socket.endpoint(), numbered(count, 8)), kNoError);
    EXPECT_EQ(receive_number(socket), count);
  }
  EXPECT_GE(counter(node, "conn_evicted"), 2);
}

}  // namespace
}  // namespace iwarp::test
