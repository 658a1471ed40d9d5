// Connections leave nothing behind, and a peer cannot make one grow.
// IWARP_TEST_CYCLES sets how many connections each interface makes.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <functional>

#include "tests/support/sanitizer.hpp"
#include "tests/transport/api/raw_peer.hpp"
#include "tests/transport/dropin/peers.hpp"
#include "tests/transport/endurance/peer_process.hpp"

namespace iwarp::test {
namespace {

// A sanitizer has a heap of its own.
std::int64_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(is_sanitized() ? __sanitizer_get_current_allocated_bytes()
                                                  : heap.uordblks + heap.hblkhd);
}

std::ptrdiff_t entries_of(const char* directory) {
  return std::distance(std::filesystem::directory_iterator{directory}, {});
}

std::ptrdiff_t open_descriptors() { return entries_of("/proc/self/fd"); }
std::ptrdiff_t running_threads() { return entries_of("/proc/self/task"); }

using Cycle = std::function<void(int number)>;

// Pools grow now and then, but a leak shows in every round. No allocation is as small as 8 bytes.
void expect_no_leak(const Cycle& cycle, const Cycle& cycle_with_a_kill) {
  constexpr int kRounds = 8;
  constexpr int kCyclesPerKill = 125;
  const char* wanted = std::getenv("IWARP_TEST_CYCLES");
  const int per_round = (wanted != nullptr ? std::stoi(wanted) : 4000) / kRounds;
  const std::ptrdiff_t descriptors = open_descriptors();
  const std::ptrdiff_t threads = running_threads();
  const auto heap_after_a_round = [&] {
    for (int number = 0; number < per_round; ++number)
      number % kCyclesPerKill == 0 ? cycle_with_a_kill(number / kCyclesPerKill) : cycle(number);
    EXPECT_TRUE(wait_until([&] { return open_descriptors() <= descriptors; }));
    EXPECT_TRUE(wait_until([&] { return running_threads() <= threads; }));
    return heap_in_use();
  };

  std::array<std::int64_t, kRounds> growth{};
  std::int64_t heap = heap_in_use();
  for (std::int64_t& bytes : growth) {
    bytes = heap_after_a_round() - heap;
    heap += bytes;
    if (testing::Test::HasFailure()) return;
  }
  std::cout << kRounds * per_round << " cycles; " << descriptors << " descriptors and " << threads
            << " threads before, " << open_descriptors() << " and " << running_threads()
            << " after; heap growth by round: " << testing::PrintToString(growth) << '\n';
  std::ranges::sort(growth);
  EXPECT_LT(growth[kRounds / 2 - 1], 8 * per_round);
}

TEST(Cycles, OfTheLibraryLeakNothing) {
  const Device device;
  Listener listener{device, Address::parse(kIpv4)};
  const auto cycle = [&](int number) {
    Endpoint client;
    Endpoint server;
    auto connecting = start_connecting(client, listener.local());
    if (number % 10 == 9) {
      next_request(listener).reject();
      ASSERT_EQ(outcome_of(std::move(connecting)), Outcome::rejected);
      return;
    }
    server.post_receive(1, 0, 64);
    server.connection = next_request(listener).accept(server.queue_pair);
    connecting.get();
    client.post({}, 0, 64);
    ASSERT_EQ(server.next_receive().status, Status::success);
    (number % 2 == 0 ? client : server).connection->disconnect();
    ASSERT_EQ((number % 2 == 0 ? server : client).outcome(), Outcome::closed);
  };
  const auto cycle_with_a_kill = [&](int number) {
    const bool peer_serves = number % 2 == 0;
    const Process peer{{peer_serves ? peer_program({"serve", kIpv4})
                                    : peer_program({"connect", listener.local().to_string()})}};
    Endpoint survivor;
    if (peer_serves) {
      visit(survivor, address_of(peer));
    } else {
      survivor.connection = next_request(listener).accept(survivor.queue_pair);
    }
    for (std::uint64_t id = 0; id < 256; ++id) survivor.post_receive(id);
    peer.send(SIGKILL);
    ASSERT_NE(survivor.outcome(), Outcome::open);
  };
  expect_no_leak(cycle, cycle_with_a_kill);
}

TEST(Cycles, OfRdmaCmLeakNothing) {
  const Queues opens_the_device;
  Channel server;
  const std::uint16_t port = server.listen();
  const auto accept_next = [&](const Queues& queues) {
    accept(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, queues);
    server.expect(RDMA_CM_EVENT_ESTABLISHED);
  };
  const auto see_the_end = [&] {
    must(rdma_destroy_id(server.expect(RDMA_CM_EVENT_DISCONNECTED).id));
    server.requests.clear();
  };
  const auto cycle = [&](int number) {
    const Queues client_queues;
    const Queues server_queues;
    Channel client;
    server_queues.receive(1);
    client.connect(port, client_queues);
    accept_next(server_queues);
    client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
    must(rdma_establish(client.id));
    client_queues.send("hello");
    ASSERT_EQ(server_queues.next_completion().status, IBV_WC_SUCCESS);
    must(rdma_disconnect(number % 2 == 0 ? client.id : server.requests.back()));
    client.expect(RDMA_CM_EVENT_DISCONNECTED);
    see_the_end();
  };
  const auto cycle_with_a_kill = [&](int /*number*/) {
    const Process peer{{peer_program({"connect", "127.0.0.1:" + std::to_string(port)})}};
    const Queues queues;
    for (std::uint64_t id = 0; id < 16; ++id) queues.receive(id);
    accept_next(queues);
    peer.send(SIGKILL);
    see_the_end();
  };
  cycle(0);  // the drop-in library starts a thread with its first event
  expect_no_leak(cycle, cycle_with_a_kill);
}

// The program does nothing meanwhile, and the peer never reads.
void expect_bounded_memory(const std::function<Buffer(std::uint32_t msn, Endpoint&)>& ulpdu) {
  Endpoint victim{{}, {.memory = kFillsTheSockets}};
  RawPeer peer = RawPeer::initiate(victim);
  Buffer flood;
  for (std::uint32_t msn = 1; flood.size() < kFillsTheSockets; ++msn) {
    const Buffer fpdu = peer.frame(ulpdu(msn, victim));
    flood.insert(flood.end(), fpdu.begin(), fpdu.end());
  }
  const std::int64_t before = heap_in_use();
  auto flooding =
      std::async(std::launch::async, [&] { return error_of([&] { peer.send(flood); }); });
  flooding.wait_for(std::chrono::seconds{1});  // or it is held up
  EXPECT_LT(heap_in_use() - before, kMiB);
  victim.connection.reset();
}

TEST(Flood, OfSendsWithoutReceivesHoldsNoMemory) {
  expect_bounded_memory(
      [](std::uint32_t msn, Endpoint&) { return send_segment(msn, Buffer(4096)); });
}

TEST(Flood, OfReadsHoldsNoMemory) {
  expect_bounded_memory([](std::uint32_t msn, Endpoint& victim) {
    // Writes between them keep the number of FPDUs, and so the time to frame them, down.
    return msn % 2 == 0 ? write_segment(victim.region.remote(), Buffer(4096))
                        : read_request((msn + 1) / 2, victim.region.remote(), kFillsTheSockets);
  });
}

}  // namespace
}  // namespace iwarp::test
