// The short cuts that make the device fast must lose nothing and starve nobody.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <set>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

// Long enough to be taken for a burst, and not a whole number of batches.
constexpr std::size_t kBurst = 200;

void write_a_burst(Endpoint& from, const Endpoint& to) {
  const RemoteAddress start = to.region.remote();
  for (std::size_t at = 0; at < kBurst; ++at) {
    from.post({.operation = Operation::write,
               .remote = {start.address + at, start.stag},
               .signaled = false},
              at, 1);
  }
}

// Polls without sleeping.
void spin_for_a_receive(Endpoint& endpoint) {
  Completion completion;
  const auto give_up_at = std::chrono::steady_clock::now() + kPatience;
  while (endpoint.receives.poll({&completion, 1}) == 0) {
    ASSERT_LT(std::chrono::steady_clock::now(), give_up_at);
  }
  ASSERT_EQ(completion.status, Status::success);
}

// Afterwards this thread reads the server's socket without asking epoll.
void make_busy(Endpoint& client, Endpoint& server) {
  for (int message = 0; message < 100; ++message) {
    server.post_receive(1);
    for (int poll = 0; poll < 200; ++poll) ASSERT_TRUE(is_empty(server.receives));
    client.post({.signaled = false});
    spin_for_a_receive(server);
  }
}

struct Progress : testing::Test {
  // A burst's source is written once, since no completion says when it may change.
  Progress() {
    client.store(0, pattern(kBurst));
    connect(client, server);
  }

  bool burst_has_landed() {
    return wait_until([this] { return server.load(0, kBurst) == pattern(kBurst); });
  }

  Endpoint client;
  Endpoint server;
};

TEST_F(Progress, SendsTheEndOfABurstThoughTheProgramNeverPolls) {
  write_a_burst(client, server);
  EXPECT_TRUE(burst_has_landed());
}

// Its poll may take the event that was to wake the progress thread.
TEST_F(Progress, SendsTheEndOfABurstThatFollowsOneWithAPoll) {
  for (int round = 0; round < 50; ++round) {
    write_a_burst(client, server);
    ASSERT_TRUE(is_empty(client.sends));
    ASSERT_TRUE(burst_has_landed());
    server.store(0, Buffer(kBurst));
    write_a_burst(client, server);
    ASSERT_TRUE(burst_has_landed());
    server.store(0, Buffer(kBurst));
  }
}

TEST_F(Progress, SendsTheEndOfABurstAheadOfADisconnect) {
  write_a_burst(client, server);
  client.connection.reset();
  EXPECT_EQ(server.outcome(), Outcome::closed);
  EXPECT_EQ(server.load(0, kBurst), pattern(kBurst));
}

TEST_F(Progress, GoesOnWithABusySocketWhenItsSpinnerStopsWithoutAWord) {
  make_busy(client, server);
  for (int poll = 0; poll < 200; ++poll) ASSERT_TRUE(is_empty(server.receives));
  write_a_burst(client, server);
  EXPECT_TRUE(burst_has_landed());
}

TEST_F(Progress, ServesTheOtherConnectionsWhileOneIsBusy) {
  Endpoint other_client;
  Endpoint other_server;
  connect(other_client, other_server);
  make_busy(client, server);
  other_server.post_receive(1);
  other_client.post({});
  spin_for_a_receive(other_server);
}

// On a strict device a Write completes as it is posted.
TEST_F(Progress, ServesSharedMemoryWhileAThreadNeverFindsItsQueueEmpty) {
  Endpoint busy{{.strict = true}};
  Endpoint sink{{.strict = true}};
  connect(busy, sink);
  const auto give_up_at = std::chrono::steady_clock::now() + kPatience;
  for (int round = 0; round < 50; ++round) {
    const Buffer mark(1, static_cast<std::byte>(round + 1));
    client.store(round, mark);
    client.post(
        {.operation = Operation::write, .remote = server.region.remote(), .signaled = false}, round,
        1);
    for (int posts = 0; posts < 100 || server.load(0, 1) != mark; ++posts) {
      ASSERT_LT(std::chrono::steady_clock::now(), give_up_at);
      busy.post({.operation = Operation::write, .remote = sink.region.remote()}, 0, 1);
      while (is_empty(busy.sends)) ASSERT_LT(std::chrono::steady_clock::now(), give_up_at);
    }
  }
}

// Its program posts no receive, so the FIN stays behind the data.
TEST_F(Progress, ResetsAPeerThatNeverReadsUpToTheFin) {
  Endpoint sender{{.timeout = std::chrono::hours{1}}, {.memory = kFillsTheSockets}};
  Endpoint deaf;
  connect(sender, deaf);
  sender.post({}, 0, kFillsTheSockets);
  sender.connection->disconnect();
  EXPECT_NE(deaf.outcome(), Outcome::open);
}

int progress_threads() {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::ifstream{task.path() / "comm"} >> name;
    count += name == "iwarp-progress" ? 1 : 0;
  }
  return count;
}

TEST(ProgressThreads, ShareTheConnections) {
  const Options options{.progress_threads = 3};
  std::list<Endpoint> ends;
  for (int pair = 0; pair < 3; ++pair) {
    Endpoint& client = ends.emplace_back(options);
    Endpoint& server = ends.emplace_back(options);
    client.store(0, pattern(kBurst));
    connect(client, server);
    make_busy(client, server);
    write_a_burst(client, server);
    EXPECT_TRUE(wait_until([&] { return server.load(0, kBurst) == pattern(kBurst); }));
  }
  EXPECT_TRUE(wait_until([] { return progress_threads() == 3; }));
}

TEST(SourcePorts, AreUsedAgainOnceManyAreInTimeWait) {
  constexpr std::size_t connections = 600;
  const Device device;
  const ProtectionDomain domain{device};
  const CompletionQueue completions{device, 256};
  Listener listener{device, Address::parse(kIpv4)};
  std::set<std::uint16_t> ports;
  for (std::size_t made = 0; made < connections; ++made) {
    QueuePair outgoing{domain, completions, completions};
    QueuePair incoming{domain, completions, completions};
    auto accepting =
        std::async(std::launch::async, [&] { return next_request(listener).accept(incoming); });
    Connection client = Connection::connect(outgoing, listener.local());
    Connection server = accepting.get();
    ports.insert(client.local().port);
    client.disconnect();
    ASSERT_EQ(server.wait_until_ended(kPatience), Outcome::closed);
  }
  EXPECT_LT(ports.size(), connections - 100);
}

}  // namespace
}  // namespace iwarp::test
