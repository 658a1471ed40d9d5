// A message in steady state allocates nothing, at either end and in any thread.
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/benchmarks/allocation_count.hpp"
#include "tests/support/wait.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

constexpr int kBurst = 16;
constexpr std::uint32_t kLargest = 1 << 20;

enum class Waiting { polled, event_driven };

struct LargeRegion {
  explicit LargeRegion(const Queues& queues)
      : mr{must(ibv_reg_mr(queues.pd, bytes.data(), bytes.size(), kAllAccess)), ibv_dereg_mr} {}

  ibv_sge slice(std::uint32_t length) const {
    return {reinterpret_cast<std::uintptr_t>(bytes.data()), length, mr->lkey};
  }

  std::vector<char> bytes = std::vector<char>(kLargest);
  std::unique_ptr<ibv_mr, int (*)(ibv_mr*)> mr;
};

std::uint64_t allocations_during(auto work) {
  const std::uint64_t before = allocation_count();
  work();
  return allocation_count() - before;
}

// Left alone, the kernel lets a socket's buffers grow until a burst may fit. Returns how many
// connected TCP sockets the process has.
int keep_socket_buffers_small() {
  constexpr int size = 64 << 10;
  int sockets = 0;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    const int fd = std::stoi(entry.path().filename());
    sockaddr_in peer{};
    socklen_t length = sizeof peer;
    if (getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &length) != 0) continue;
    if (peer.sin_family != AF_INET) continue;
    must(setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size));
    must(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof size));
    ++sockets;
  }
  return sockets;
}

bool take_completion(const Queues& queues) {
  ibv_wc completion{};
  if (ibv_poll_cq(queues.cq, 1, &completion) != 1) return false;
  if (completion.status != IBV_WC_SUCCESS) {
    throw std::runtime_error{ibv_wc_status_str(completion.status)};
  }
  return true;
}

void spin_for_completions(const Queues& queues, int count) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (count > 0) {
    if (take_completion(queues)) --count;
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error{"no completion came"};
  }
}

// The queue is armed already, and is left so.
void sleep_for_completions(const Queues& queues, int count) {
  while (count > 0) {
    pollfd channel{.fd = queues.channel->fd, .events = POLLIN};
    if (poll(&channel, 1, std::chrono::milliseconds{kPatience}.count()) != 1) {
      throw std::runtime_error{"no completion event came"};
    }
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    must(ibv_get_cq_event(queues.channel, &cq, &context));
    ibv_ack_cq_events(cq, 1);
    must(ibv_req_notify_cq(cq, 0));
    while (take_completion(queues)) --count;
  }
}

using Traffic = std::tuple<ibv_wr_opcode, std::uint32_t, Waiting>;

class SteadyState : public testing::TestWithParam<Traffic> {
 protected:
  void SetUp() override {
    connect(client, a, server, b);
    ASSERT_GE(keep_socket_buffers_small(), 2);
    if (std::get<Waiting>(GetParam()) == Waiting::polled) return;
    for (const Queues* end : {&a, &b}) must(ibv_req_notify_cq(end->cq, 0));
  }

  void transfer(int messages) const {
    const auto [opcode, size, waiting] = GetParam();
    ibv_sge local = at_a.slice(size);
    ibv_sge remote = at_b.slice(size);
    for (int index = 0; opcode == IBV_WR_SEND && index < messages; ++index) {
      ibv_recv_wr request{.sg_list = &remote, .num_sge = 1};
      ibv_recv_wr* bad = nullptr;
      must(ibv_post_recv(b.qp, &request, &bad));
    }
    for (int index = 0; index < messages; ++index) {
      a.post({.sg_list = &local,
              .num_sge = 1,
              .opcode = opcode,
              .wr = {.rdma = {remote.addr, at_b.mr->rkey}}});
    }
    const auto await = waiting == Waiting::polled ? spin_for_completions : sleep_for_completions;
    await(a, messages);
    if (opcode == IBV_WR_SEND) await(b, messages);
  }

  // Lone messages and bursts: 68 MiB of them, or a few thousand. Large bursts fill the socket.
  void run_traffic() const {
    const std::uint32_t rounds = std::min(4 * kLargest / std::get<1>(GetParam()), 200U);
    for (std::uint32_t round = 0; round < rounds; ++round) {
      transfer(1);
      transfer(kBurst);
    }
  }

  Queues a;
  Queues b;
  LargeRegion at_a{a};
  LargeRegion at_b{b};
  Channel client;
  Channel server;
};

// A pool grows when more of its buffers are in use at once than ever before, and the scheduler
// decides when that is. So the warm-up may take several runs. Whatever is allocated for a message,
// or for a full socket, shows in every run.
TEST_P(SteadyState, AllocatesNothing) {
  constexpr std::size_t most_runs = 6;
  run_traffic();
  std::vector<std::uint64_t> allocations;
  do {
    const std::uint64_t count = allocations_during([&] { run_traffic(); });
    allocations.push_back(count);
  } while (allocations.back() != 0 && allocations.size() < most_runs);
  EXPECT_THAT(allocations, testing::Contains(0));
}

std::string traffic_name(const testing::TestParamInfo<Traffic>& info) {
  const auto [opcode, size, waiting] = info.param;
  const char* verb = opcode == IBV_WR_SEND ? "send" : opcode == IBV_WR_RDMA_READ ? "read" : "write";
  return verb + ('_' + std::to_string(size)) + (waiting == Waiting::polled ? "_polled" : "_events");
}

INSTANTIATE_TEST_SUITE_P(Messages, SteadyState,
                         testing::Combine(testing::Values(IBV_WR_SEND, IBV_WR_RDMA_WRITE,
                                                          IBV_WR_RDMA_READ),
                                          testing::Values(64U, 64U << 10, kLargest),
                                          testing::Values(Waiting::polled, Waiting::event_driven)),
                         traffic_name);

TEST(AllocationCount, SeesEveryKindOfNewInAnotherThread) {
  struct alignas(256) Aligned {};
  std::unique_ptr<int> plain;
  std::unique_ptr<Aligned> aligned;
  std::uint64_t count = 0;
  std::thread{[&] {
    count = allocations_during([&] {
      plain = std::make_unique<int>();
      aligned = std::make_unique<Aligned>();
    });
  }}.join();
  EXPECT_GE(count, 2U);
}

TEST(AllocationCount, SeesIntoTheFront) {
  ibv_context* const context = the_context();
  ibv_pd* domain = nullptr;
  EXPECT_GT(allocations_during([&] { domain = must(ibv_alloc_pd(context)); }), 0U);
  must(ibv_dealloc_pd(domain));
}

}  // namespace
}  // namespace iwarp::test
