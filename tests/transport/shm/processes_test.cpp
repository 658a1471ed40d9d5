// Shared memory between real processes: when it is used, what it costs, and a peer that is killed.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <filesystem>
#include <random>

#include "tests/support/forked_child.hpp"
#include "tests/transport/api/endpoint.hpp"
#include "tests/transport/shm/mappings.hpp"

namespace iwarp::test {
namespace {

std::ptrdiff_t open_descriptors() {
  return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
}

// Serves until it is killed. It calls no verb, so the library's thread does it all.
struct ServingChild {
  explicit ServingChild(const Options& options = {}, void (*prepare)() = nullptr)
      : process{[&](auto say) {
          if (prepare != nullptr) prepare();
          Endpoint server{options, {.memory = kMiB}};
          Listener listener{server.device, Address::parse(kIpv4)};
          say(listener.local().port);
          const RemoteAddress target = server.region.remote();
          server.connection = next_request(listener).accept(
              server.queue_pair, {.private_data = std::as_bytes(std::span{&target, 1})});
          for (;;) pause();
        }} {}

  RemoteAddress connect(Endpoint& client) const {
    Address address = Address::parse(kIpv4);
    address.port = static_cast<std::uint16_t>(process.hear());
    client.connection = Connection::connect(client.queue_pair, address);
    RemoteAddress target;
    std::memcpy(&target, client.connection->private_data().data(), sizeof target);
    return target;
  }

  ForkedChild process;
};

void write_and_read_back(Endpoint& client, const RemoteAddress& target) {
  constexpr std::size_t kSize = 700'000;  // more than a ring holds
  for (int round = 0; round < 10; ++round) {
    client.store(0, pattern(kSize));
    client.post({.operation = Operation::write, .remote = target}, 0, kSize);
    ASSERT_EQ(client.next_send().status, Status::success);
    std::ranges::fill(client.memory, std::byte{});
    client.post({.operation = Operation::read, .remote = target}, 0, kSize);
    ASSERT_EQ(client.next_send().status, Status::success);
    ASSERT_TRUE(client.load(0, kSize) == pattern(kSize));
  }
}

TEST(SharedMemory, IsUsedByDefaultAndGivesItsPagesBackWhenIdle) {
  const ServingChild server;
  Endpoint client{{}, {.memory = kMiB}};
  const RemoteAddress target = server.connect(client);
  write_and_read_back(client, target);
  ASSERT_EQ(shared_mappings().size(), 1);
  EXPECT_TRUE(wait_until([] { return resident_bytes() <= std::size_t{16} * 1024; }));
  write_and_read_back(client, target);
  client.connection.reset();
  EXPECT_TRUE(wait_until([] { return shared_mappings().empty(); }));
}

void forbid_memfd() {
  std::array<sock_filter, 4> program{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_memfd_create},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog filter{program.size(), program.data()};
  checked(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  checked(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "prctl");
}

struct Obstacle {
  const char* name;
  Options client;
  Options server;
  void (*prepare_server)() = nullptr;
};

class SharedMemoryIsNotUsed : public testing::TestWithParam<Obstacle> {};
INSTANTIATE_TEST_SUITE_P(
    , SharedMemoryIsNotUsed,
    testing::Values(Obstacle{"IfTheClientSaysNo", {.shared_memory = false}, {}},
                    Obstacle{"IfTheServerSaysNo", {}, {.shared_memory = false}},
                    Obstacle{"ByAStrictServer", {}, {.strict = true}},
                    Obstacle{"WithAFaultToCome", {}, {.faults = {"reset after 9999 messages"}}},
                    Obstacle{"UnderASeccompFilter", {}, {}, forbid_memfd}),
    [](const auto& obstacle) { return obstacle.param.name; });

TEST_P(SharedMemoryIsNotUsed, AndTheResultsAreTheSame) {
  const ServingChild server{GetParam().server, GetParam().prepare_server};
  Endpoint client{GetParam().client, {.memory = kMiB}};
  write_and_read_back(client, server.connect(client));
  EXPECT_TRUE(shared_mappings().empty());
}

// The kill comes after a random number of requests: before, during or after the move.
void survive_a_kill(std::mt19937& generator) {
  const ServingChild server;
  Endpoint client{{}, {.memory = kMiB}};
  const RemoteAddress target = server.connect(client);
  const auto post = [&] {
    client.post(
        {.operation = generator() % 2 == 0 ? Operation::write : Operation::read, .remote = target},
        0, generator() % 4 == 0 ? generator() % 100'000 : 64);
  };
  constexpr int kInFlight = 3;
  for (int count = 0; count < kInFlight; ++count) post();
  for (auto left = generator() % 40; left != 0; --left, post())
    ASSERT_EQ(client.next_send().status, Status::success);
  server.process.send(SIGKILL);
  while (client.next_send().status == Status::success) post();
  for (int count = 1; count < kInFlight; ++count)
    ASSERT_EQ(client.next_send().status, Status::flushed);
  ASSERT_NE(client.outcome(), Outcome::open);
}

// IWARP_TEST_KILLS=10000 makes a long run.
TEST(SharedMemory, WithAPeerThatIsKilledGivesAnErrorAndLeaksNothing) {
  const char* asked = std::getenv("IWARP_TEST_KILLS");
  std::mt19937 generator{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same run each time
  survive_a_kill(generator);
  const std::ptrdiff_t descriptors = open_descriptors();
  for (int kills = asked != nullptr ? std::stoi(asked) : 100; kills != 0; --kills)
    ASSERT_NO_FATAL_FAILURE(survive_a_kill(generator)) << kills << " left";
  EXPECT_TRUE(wait_until([&] { return open_descriptors() <= descriptors; }));
  EXPECT_TRUE(wait_until([] { return shared_mappings().empty(); }));
}

}  // namespace
}  // namespace iwarp::test
