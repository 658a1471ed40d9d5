// What becomes of accepted messages when their socket, node or process goes.
#include <sys/syscall.h>

#include <csignal>
#include <future>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"
#include "tests/transport/rds/nodes.hpp"
#include "tests/transport/rds/raw_node.hpp"

namespace iwarp::test {
namespace {

class RdsClosing : public testing::Test {
 protected:
  static constexpr std::uint64_t kCount = 50;
  static constexpr std::size_t kSize = 60'000;

  static void send_numbers(rds::Socket& from, const rds::Endpoint& to,
                           std::uint64_t count = kCount) {
    for (std::uint64_t number = 0; number < count; ++number) {
      ASSERT_EQ(from.send(to, numbered(number, kSize), kPatience), kNoError);
    }
  }
  static void expect_numbers(rds::Socket& socket) {
    for (std::uint64_t number = 0; number < kCount; ++number) {
      ASSERT_EQ(receive_number(socket), number);
    }
  }
  static Command leaver(const Address& to, const char* how, std::uint64_t count = kCount) {
    return {{iwarp_command(), "run", "--", build_directory() / "tests/bin/rds_leaver",
             to.to_string(), std::to_string(count), std::to_string(kSize), how}};
  }

  rds::Node receiver{on_loopback()};
  const Address absent = on_loopback(free_port());
};

TEST_F(RdsClosing, DestroyingANodeDeliversWhatItAccepted) {
  rds::Socket to = receiver.bind();
  {
    rds::Socket from = rds::Node{on_loopback()}.bind();
    send_numbers(from, to.endpoint());
  }
  EXPECT_EQ(counter(receiver, "recv_queued"), kCount);
  expect_numbers(to);
}

TEST_F(RdsClosing, ACongestedPortTakesTheRestOnItsOverdraft) {
  rds::Socket to = receiver.bind(0, {.receive_buffer = kSize});
  std::uint64_t sent = 0;
  {
    rds::Socket from = rds::Node{on_loopback(), {.peer_timeout = 1h}}.bind();
    while (sent < kCount && !from.send(to.endpoint(), numbered(sent, kSize), rds::kNoWait)) ++sent;
  }
  for (std::uint64_t number = 0; number < sent; ++number) ASSERT_EQ(receive_number(to), number);
}

TEST_F(RdsClosing, WaitsLongerThanTheTimeOutForAPeerThatMakesProgress) {
  constexpr auto kTimeOut = 2s;
  constexpr std::uint64_t kAcks = 12;
  rds::Socket from = rds::Node{on_loopback(), {.peer_timeout = kTimeOut}}.bind();
  RawNode slow{absent};
  slow.come_up(from.endpoint().node);
  send_numbers(from, {absent, 5}, kAcks);
  auto closed = std::async(std::launch::async, [&] { const rds::Socket gone = std::move(from); });
  for (std::uint64_t ack = 1; ack <= kAcks; ++ack) {
    ASSERT_EQ(closed.wait_for(kTimeOut / 10.0), std::future_status::timeout) << ack;
    for (std::size_t got = 0; got < kSize; got += rds::kFragmentSize) slow.next_message();
    slow.send({.ack = ack});
  }
  EXPECT_EQ(closed.wait_for(kPatience), std::future_status::ready);
}

TEST_F(RdsClosing, GivesUpOnAPeerThatAnswersAndAcknowledgesNothing) {
  rds::Socket from = rds::Node{on_loopback(), {.peer_timeout = 500ms}}.bind();
  RawNode stubborn{absent};
  stubborn.come_up(from.endpoint().node);
  send_numbers(from, {absent, 5}, 1);
  auto closed = std::async(std::launch::async, [&] { const rds::Socket gone = std::move(from); });
  int frames = 0;
  while (closed.wait_for(100ms) == std::future_status::timeout) {
    ASSERT_LT(++frames, 60);
    stubborn.send({});
  }
}

TEST_F(RdsClosing, GivesUpWhereNothingListensAndSaysSo) {
  const TemporaryDirectory directory;
  Command command = leaver(absent, "exit");
  command.arguments.insert(command.arguments.begin() + 2, {"--trace", directory / "trace"});
  const Result result = run(command);
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(run({{"babeltrace2", directory / "trace"}}).out,
              testing::ContainsRegex("iwarp_rds:abandoned: [^\n]* messages = 50"));
}

TEST_F(RdsClosing, ADestroyedSocketFreesItsPortAndItsMessagesStillLeave) {
  rds::Node node{on_loopback(), {.peer_timeout = 1h}};
  {
    rds::Socket from = node.bind(7);
    send_numbers(from, {absent, 5}, 1);
  }
  EXPECT_EQ(node.bind(7).flush(rds::kNoWait), kNoError);
  RawNode late{absent};
  late.listen();
  late.await_request();
  late.accept(late.greeting.emit());
  late.send_map();
  EXPECT_EQ(late.next_message().source_port, 7);
}

TEST_F(RdsClosing, ADestroyedSocketsMessagesToASilentNodeAreGivenUp) {
  rds::Node node{on_loopback(), {.peer_timeout = 200ms}};
  rds::Socket staying = node.bind();
  send_numbers(staying, {absent, 5}, 1);
  {
    rds::Socket from = node.bind();
    send_numbers(from, {absent, 5}, 3);
  }
  ASSERT_TRUE(reaches(node, "send_cancelled", 3));
  EXPECT_THAT(node.snapshot().send_queue, testing::SizeIs(1));
}

TEST_F(RdsClosing, ExitDeliversWhatAnOpenNodeAccepted) {
  rds::Socket to = receiver.bind(4000);
  const Result result = run(leaver(receiver.address(), "exit"));
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_EQ(counter(receiver, "recv_queued"), kCount);
  expect_numbers(to);
}

TEST_F(RdsClosing, SoDoesAnExitFromAHandlerThatInterruptsAWait) {
  RawNode peer{absent};
  peer.listen();
  Process process{leaver(absent, "signal", 1)};
  peer.await_request();
  peer.accept(peer.greeting.emit());
  ASSERT_TRUE(wait_until([&] { return process.out().ends_with("waiting\n"); }));
  // Until it sleeps it polls, with the node's lock.
  const pid_t pid = std::stoi(process.out());
  ASSERT_TRUE(wait_until([pid] {
    return read_file("/proc/" + std::to_string(pid) + "/syscall")
        .starts_with(std::to_string(SYS_ppoll) + ' ');
  }));
  kill(pid, SIGTERM);
  ASSERT_TRUE(wait_until([&] { return process.out().ends_with("exiting\n"); }));
  peer.send_map();  // no message leaves before this
  EXPECT_EQ(peer.next_message().length, kSize);
  peer.send({.ack = 1});
  EXPECT_TRUE(process.wait().succeeded());
}

}  // namespace
}  // namespace iwarp::test
