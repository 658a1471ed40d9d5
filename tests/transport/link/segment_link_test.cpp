// The segment link under the C++ API: against itself, the kernel link and plain sockets.
#include <gmock/gmock.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <list>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/transport/api/endpoint.hpp"
#include "tests/transport/link/own_network.hpp"
#include "tests/transport/link/plain_peer.hpp"

namespace iwarp::test {
namespace {

using std::chrono::milliseconds;

constexpr Options kSegment{.handshake = Handshake::segment};
constexpr Options kImpatient{.timeout = milliseconds{300}, .handshake = Handshake::segment};

void expect_a_message_to_cross(Endpoint& from, Endpoint& to) {
  const Buffer message = pattern(from.memory.size());
  from.store(0, message);
  to.store(0, Buffer(message.size()));
  to.post_receive(1, 0, message.size());
  from.post({}, 0, message.size());
  EXPECT_EQ(to.next_receive().status, Status::success);
  EXPECT_TRUE(to.load(0, message.size()) == message);
}

void expect_to_work(Listener& listener, const Address& remote,
                    const Options& server_options = kSegment,
                    const Options& client_options = kSegment) {
  Endpoint client{client_options, {.memory = kMiB}};
  Endpoint server{server_options, {.memory = kMiB}};
  auto connecting = start_connecting(client, remote);
  server.connection = next_request(listener).accept(server.queue_pair);
  connecting.get();
  expect_a_message_to_cross(client, server);
  expect_a_message_to_cross(server, client);
  client.connection->disconnect();
  EXPECT_EQ(server.outcome(), Outcome::closed);
}

Outcome outcome_towards(const std::string& remote, const Options& options = kSegment) {
  Endpoint client{options};
  return outcome_of(start_connecting(client, Address::parse(remote)));
}

bool has_raw_sockets() {
  return std::ranges::count(read_file("/proc/net/raw") + read_file("/proc/net/raw6"), '\n') > 2;
}

class SegmentLink : public testing::Test {
 protected:
  void TearDown() override {
    listener.reset();
    EXPECT_TRUE(wait_until([] { return !has_raw_sockets(); }));
  }

  std::uint16_t listen(const Options& options = kSegment) {
    return listener.emplace(Device{options}, Address::parse(kIpv4)).local().port;
  }

  ConnectRequest request_from(const PlainPeer& peer) {
    peer.connect(listener->local().port);
    peer.send(plain_request());
    return next_request(*listener);
  }

  std::optional<Listener> listener;
};

TEST_F(SegmentLink, WorksWithEitherLinkInEitherFamily) {
  for (const char* address : {kIpv4, kIpv6}) {
    for (const auto& [server, client] :
         {std::pair{kSegment, kSegment}, {kSegment, Options{}}, {Options{}, kSegment}}) {
      listener.emplace(Device{server}, Address::parse(address));
      expect_to_work(*listener, listener->local(), server, client);
    }
  }
}

TEST_F(SegmentLink, AWildcardListenerTakesEveryAddressOfBothFamilies) {
  listener.emplace(Device{kSegment}, Address::parse("[::]:7174"));
  EXPECT_TRUE(has_raw_sockets());
  for (const char* remote : {"[::1]:7174", "127.0.0.1:7174", "127.0.0.9:7174"}) {
    expect_to_work(*listener, Address::parse(remote));
  }
}

TEST_F(SegmentLink, WorksOnALinkLocalAddress) {
  ip("link add near type veth peer name far\nlink set near up\nlink set far up\n"
     "address add fe80::1/64 dev near nodad\naddress add fe80::2/64 dev far nodad");
  const auto on = [](const char* device) {
    return Address::parse("[fe80::2%" + std::to_string(if_nametoindex(device)) + "]:7174");
  };
  listener.emplace(Device{kSegment}, on("far"));
  expect_to_work(*listener, on("near"));
}

TEST_F(SegmentLink, IsRefusedWhereNothingListens) {
  const std::string port = std::to_string(listen());
  EXPECT_EQ(outcome_towards("127.0.0.2:" + port), Outcome::refused);
  EXPECT_EQ(outcome_towards("[::1]:" + port), Outcome::refused);
}

TEST_F(SegmentLink, IsUnreachableWithoutARouteOrAfterAnIcmpError) {
  EXPECT_EQ(outcome_towards("198.51.100.1:7174"), Outcome::unreachable);
  // The kernel sends itself the error when no neighbour answers.
  ip("link add lonely type veth peer name unused\nlink set lonely up\nlink set unused up\n"
     "address add 192.0.2.1/24 dev lonely\naddress add 2001:db8::1/64 dev lonely nodad");
  for (const std::string family : {"ipv4", "ipv6"}) {
    write_file("/proc/sys/net/" + family + "/neigh/lonely/retrans_time_ms", "20");
  }
  EXPECT_EQ(outcome_towards("192.0.2.2:7174"), Outcome::unreachable);
  EXPECT_EQ(outcome_towards("[2001:db8::2]:7174"), Outcome::unreachable);
}

TEST_F(SegmentLink, TimesOutWhenNoSynIsAnswered) {
  const PlainPeer deaf;
  deaf.ignore(TH_SYN);
  deaf.listen();
  EXPECT_EQ(outcome_towards("127.0.0.1:" + std::to_string(deaf.port()), kImpatient),
            Outcome::timed_out);
}

TEST_F(SegmentLink, CarriesARejection) {
  listen();
  Endpoint client{kSegment};
  auto connecting = start_connecting(client, listener->local());
  next_request(*listener).reject();
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::rejected);
}

TEST_F(SegmentLink, SendsALostFinAgainWhileThePeersCrossesIt) {
  listen();
  const PlainPeer peer;
  ConnectRequest request = request_from(peer);
  peer.ignore(TH_FIN);
  request.reject();
  EXPECT_EQ(peer.receive(20), join(ascii("MPA ID Rep Frame"), hex("60 01 0000")));
  peer.send_fin();
  peer.ignore(0);
  EXPECT_EQ(peer.end(), 0);
}

TEST_F(SegmentLink, ResetsWhatAClosedListenerLeaves) {
  const PlainPeer peer;
  peer.connect(listen());
  listener.reset();
  EXPECT_EQ(peer.end(), ECONNRESET);
}

TEST_F(SegmentLink, ARequestThatWasTakenOutlivesItsListener) {
  listen();
  Endpoint client{kSegment};
  Endpoint server{kSegment};
  auto connecting = start_connecting(client, listener->local());
  ConnectRequest request = next_request(*listener);
  listener.reset();
  server.connection = request.accept(server.queue_pair);
  connecting.get();
  expect_a_message_to_cross(client, server);
  EXPECT_TRUE(wait_until([] { return !has_raw_sockets(); })) << "while the connection is open";
}

TEST_F(SegmentLink, APeerThatMissedTheResetGetsAnother) {
  const PlainPeer peer;
  peer.ignore(TH_RST);
  peer.connect(listen());
  peer.send(ascii("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"));
  const Command held{{"ss", "-Htn", "sport", "=", std::to_string(listener->local().port)}};
  ASSERT_TRUE(wait_until([&] { return run(held).out.empty(); }));
  peer.ignore(0);
  peer.send(ascii("anybody there?"));
  EXPECT_EQ(peer.end(), ECONNRESET);
}

TEST_F(SegmentLink, FallsBackToRevisionOneFromTheSameAddresses) {
  const PlainPeer old;
  old.listen();
  Endpoint client{kSegment};
  auto connecting =
      start_connecting(client, Address::parse("127.0.0.1:" + std::to_string(old.port())));
  EXPECT_EQ(old.accept().receive(24).at(17), std::byte{2});
  const PlainPeer second = old.accept();
  EXPECT_EQ(second.receive(20), plain_request());
  second.send(plain_reply());
  EXPECT_EQ(outcome_of(std::move(connecting)), Outcome::open);
}

TEST_F(SegmentLink, AcceptsTheSameAddressesAgainAfterClosingFirst) {
  listen();
  for (int round = 0; round < 3; ++round) {
    const PlainPeer peer{7175};
    Endpoint server{kSegment};
    server.connection = request_from(peer).accept(server.queue_pair);
    EXPECT_EQ(peer.receive(20), plain_reply());
    server.connection->disconnect();
    EXPECT_EQ(peer.end(), 0);
    peer.send_fin();
    ASSERT_TRUE(wait_until([&] { return peer.is_closed(); }));
  }
}

TEST_F(SegmentLink, SilentPeersBeyondTheLimitPushOutTheOldest) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const std::uint16_t port = listen({.timeout = kPatience * 2, .handshake = Handshake::segment});
  std::list<PlainPeer> silent(1025);
  for (const PlainPeer& peer : silent) peer.connect(port);
  EXPECT_EQ(silent.front().end(), ECONNRESET);
  EXPECT_FALSE(std::next(silent.begin())->is_closed());
  expect_to_work(*listener, listener->local());
}

TEST_F(SegmentLink, AForkedChildHasItsOwnAndLeavesItsParentsAlone) {
  listen();
  const PlainPeer peer;
  ConnectRequest early = request_from(peer);
  const pid_t child = fork();
  if (child == 0) {
    Endpoint client{kSegment};
    _exit(outcome_of(start_connecting(client, listener->local())) == Outcome::rejected ? 0 : 1);
  }
  next_request(*listener).reject();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);

  Endpoint server{kSegment};
  server.connection = early.accept(server.queue_pair);
  EXPECT_EQ(peer.receive(20), plain_reply());
}

}  // namespace
}  // namespace iwarp::test
