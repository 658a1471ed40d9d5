// Nodes on a device that counts registered memory, as an adapter's driver does.
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <sys/resource.h>

#include <map>
#include <mutex>

#include "tests/transport/rds/nodes.hpp"

#undef ibv_reg_mr

namespace iwarp::test {
namespace {

constexpr std::size_t kUsualLimit = 8 << 20;

struct Ledger {
  std::mutex mutex;
  std::map<const ibv_pd*, std::size_t> by_domain;
  std::size_t limit_of_a_domain = SIZE_MAX;  // a node has one, and stands for a process
  std::size_t total = 0;
  std::size_t peak = 0;
  std::size_t refusals = 0;
} ledger;

bool charge(const ibv_pd* domain, std::size_t length) {
  const std::scoped_lock lock{ledger.mutex};
  if (ledger.by_domain[domain] + length > ledger.limit_of_a_domain) {
    ++ledger.refusals;
    return false;
  }
  ledger.by_domain[domain] += length;
  ledger.peak = std::max(ledger.peak, ledger.total += length);
  return true;
}

void refund(const ibv_mr& region) {
  const std::scoped_lock lock{ledger.mutex};
  ledger.by_domain[region.pd] -= region.length;
  ledger.total -= region.length;
}

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* memory, std::size_t length,
                                    std::uint64_t address, unsigned access) {
  if (charge(pd, length)) {
    return next<decltype(ibv_reg_mr_iova2)>(__func__)(pd, memory, length, address, access);
  }
  errno = ENOMEM;
  return nullptr;
}

extern "C" ibv_mr* ibv_reg_mr(ibv_pd* pd, void* memory, std::size_t length, int access) {
  return test::ibv_reg_mr_iova2(pd, memory, length, reinterpret_cast<std::uintptr_t>(memory),
                                access);
}

extern "C" int ibv_dereg_mr(ibv_mr* region) {
  refund(*region);
  return next<decltype(ibv_dereg_mr)>(__func__)(region);
}
#pragma GCC visibility pop

namespace {

class RdsLockedMemory : public testing::Test {
 protected:
  RdsLockedMemory() {
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, kUsualLimit);
    setrlimit(RLIMIT_MEMLOCK, &limit);
    ledger.limit_of_a_domain = SIZE_MAX;
    ledger.peak = ledger.refusals = 0;
  }

  // Returns how often the hub took a peer for restarted.
  static std::uint64_t echo_through(std::size_t peer_count) {
    rds::Node node{on_loopback()};
    rds::Socket hub = node.bind();
    std::vector<rds::Socket> peers;
    while (peers.size() < peer_count) peers.push_back(rds::Node{on_loopback()}.bind());
    for (std::uint64_t round = 0; round < 3; ++round) {
      for (const rds::Socket& peer : peers) {
        EXPECT_EQ(hub.send(peer.endpoint(), numbered(round, 200'000), kPatience), kNoError);
      }
      for (rds::Socket& peer : peers) {
        EXPECT_EQ(receive_number(peer), round);
        EXPECT_EQ(peer.send(hub.endpoint(), numbered(round, 200'000), kPatience), kNoError);
      }
      for (std::size_t count = 0; count < peer_count; ++count) {
        EXPECT_EQ(receive_number(hub), round);
      }
    }
    return counter(node, "conn_peer_restarted");
  }
};

TEST_F(RdsLockedMemory, TwentyConnectionsFitTheUsualLimit) {
  echo_through(10);
  EXPECT_GT(ledger.peak, 0);
  EXPECT_LT(ledger.peak, kUsualLimit);
}

TEST_F(RdsLockedMemory, PeersTakeTurnsWhereTheyDoNotAllFit) {
  ledger.limit_of_a_domain = 700'000;
  EXPECT_EQ(echo_through(8), 0);
  EXPECT_GT(ledger.refusals, 0);
}

}  // namespace
}  // namespace iwarp::test
