// Whatever has completed arrives, through real sockets and whatever becomes of either process.

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "tests/support/forked_child.hpp"
#include "tests/transport/api/raw_peer.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;

enum class Leaving : std::uint8_t { disconnect, exit, exec, kill };

class SenderLeaves : public testing::TestWithParam<Leaving> {};
INSTANTIATE_TEST_SUITE_P(, SenderLeaves,
                         testing::Values(Leaving::disconnect, Leaving::exit, Leaving::exec,
                                         Leaving::kill));

// The peer reads nothing until the sender has gone, and first provokes a reset.
TEST_P(SenderLeaves, AndAnotherStackStillGetsWhatHasCompleted) {
  constexpr std::uint32_t kSends = 256;
  constexpr std::size_t kSize = 8192;
  const RawListener listener;
  listener.listen();
  const ForkedChild sender{[&](auto say) {
    Endpoint device{{.timeout = 100ms}};
    device.connection = Connection::connect(device.queue_pair, listener.address());
    for (std::uint32_t send = 0; send < kSends; ++send) device.post({}, 0, kSize);
    std::uint32_t completed = device.next_send().status == Status::success ? 1 : 0;
    while (device.sends.wait(100ms)) ++completed;
    say(completed);
    if (GetParam() == Leaving::disconnect) device.connection.reset();
    if (GetParam() == Leaving::exec) ::execl("/bin/true", "true", nullptr);
    if (GetParam() == Leaving::kill) std::raise(SIGKILL);
    std::exit(0);
  }};
  RawPeer peer = listener.accept();
  peer.receive_mpa_frame();
  peer.send(mpa_reply("40010000"));
  const std::uint32_t completed = sender.hear();
  ASSERT_GT(completed, 0);
  sender.wait_until(WEXITED);
  error_of([&] { peer.send_fpdu(write_segment({}, {})); });

  for (std::size_t arrived = 0; arrived < completed * kSize;) {
    ASSERT_NO_THROW(arrived += peer.receive_ulpdu().size() - 18)
        << arrived / kSize << " of " << completed << " have arrived";
  }
}

TEST(StoppedReceiver, HoldsUpTheCompletionsAndThenGetsEverything) {
  constexpr std::uint32_t kSends = 32;
  const ForkedChild receiver{[](auto say) {
    Endpoint server;
    for (std::uint32_t id = 0; id < kSends; ++id) server.post_receive(id, 0, 8192);
    Listener listener{server.device, Address::parse(kIpv4)};
    say(listener.local().port);
    server.connection = next_request(listener).accept(server.queue_pair);
    std::uint32_t arrived = 0;
    while (arrived < kSends && server.next_receive().status == Status::success) ++arrived;
    say(arrived);
    server.outcome();
  }};
  Endpoint client;
  Address address = Address::parse(kIpv4);
  address.port = static_cast<std::uint16_t>(receiver.hear());
  client.connection = Connection::connect(client.queue_pair, address);
  receiver.send(SIGSTOP);
  receiver.wait_until(WSTOPPED);

  for (std::uint32_t send = 0; send < kSends; ++send) client.post({}, 0, 8192);
  EXPECT_FALSE(client.sends.wait(50ms));
  receiver.send(SIGCONT);
  for (std::uint32_t send = 0; send < kSends; ++send)
    ASSERT_EQ(client.next_send().status, Status::success);
  client.connection.reset();
  EXPECT_EQ(receiver.hear(), kSends);
}

// Its FIN is behind more than the receiver will read.
TEST(KilledSender, IsNoticedByAReceiverThatPostsNothing) {
  const ForkedChild sender{[](auto say) {
    Endpoint server{{}, {.memory = kFillsTheSockets}};
    Listener listener{server.device, Address::parse(kIpv4)};
    say(listener.local().port);
    server.connection = next_request(listener).accept(server.queue_pair);
    server.post({}, 0, kFillsTheSockets);
    std::raise(SIGKILL);
  }};
  Endpoint client;
  Address address = Address::parse(kIpv4);
  address.port = static_cast<std::uint16_t>(sender.hear());
  client.connection = Connection::connect(client.queue_pair, address);
  EXPECT_NE(client.outcome(), Outcome::open);
}

TEST(AnotherStacksSends, OutlastItsCloseUntilTheirReceivesArePosted) {
  Endpoint device{{.timeout = 200ms}};
  RawPeer peer = RawPeer::initiate(device);
  peer.send_fpdu(send_segment(1, ascii("one")));
  peer.send_fpdu(send_segment(2, ascii("two")));
  peer.finish();
  EXPECT_EQ(device.outcome(), Outcome::closed);

  for (const char* text : {"one", "two"}) {
    device.post_receive(1, 0, 8);
    EXPECT_EQ(device.load(0, device.next_receive().length), ascii(text));
  }
  device.post_receive(1, 0, 8);
  EXPECT_EQ(device.next_receive().status, Status::flushed);
}

TEST(AnotherStacksSends, HoldUpNoReadResponseWhileTheyWait) {
  Endpoint device;
  RawPeer peer = RawPeer::initiate(device);
  peer.send_fpdu(send_segment(1, ascii("waits")));
  device.post({.operation = Operation::read}, 0, 4);
  peer.receive_ulpdu();
  peer.send_fpdu(read_response(device.region.remote(), ascii("read")));
  EXPECT_EQ(device.load(0, device.next_send().length), ascii("read"));
  device.post_receive(1, 8, 8);
  EXPECT_EQ(device.load(8, device.next_receive().length), ascii("waits"));
}

// It takes many times the time limit to read what the socket holds.
TEST(Closing, GoesOnWhileThePeerMakesProgress) {
  Endpoint device{{.timeout = 500ms}, {.memory = kMiB}};
  const RawPeer peer = RawPeer::initiate(device);
  device.post({.operation = Operation::write}, 0, kMiB);
  device.connection.reset();
  for (std::size_t arrived = 0; arrived < kMiB;) {
    const std::size_t size = peer.receive_ulpdu().size() - 14;
    arrived += size;
    std::this_thread::sleep_for(size * 1500ns);  // the peer's work
  }
  EXPECT_EQ(peer.receive_end(), 0);
}

}  // namespace
}  // namespace iwarp::test
