// Queue pairs whose peer is a process that is stopped or out of descriptors, and a forked child's.

#include <sys/resource.h>

#include <thread>

#include "tests/support/forked_child.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/wait.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;

ibv_ah_attr at_lid(std::uint32_t lid) {
  return {.dlid = static_cast<std::uint16_t>(lid), .port_num = 1};
}

// The child says its LID and its queue pair's number. `then` may point that at the parent's.
template <typename Then>
auto callee_for(const Queues& parents, Then then) {
  return [lid = by_lid().dlid, number = parents.qp->qp_num, then](auto say) {
    const Queues own{64, nullptr, must(ibv_open_device(*must(ibv_get_device_list(nullptr))))};
    own.receive(1);
    ibv_qp_attr init{.qp_state = IBV_QPS_INIT, .port_num = 1};
    must(ibv_modify_qp(own.qp, &init, IBV_QP_STATE | IBV_QP_PORT));
    say(by_lid().dlid);
    say(own.qp->qp_num);
    then(own, [&] { must(point(own, number, at_lid(lid))); }, say);
    for (;;) ::pause();
  };
}

TEST(StoppedProcess, IsWaitedForBeyondTheRetryTime) {
  const Queues sender;
  const ForkedChild peer{callee_for(sender, [](const Queues& /*own*/, auto get_ready, auto say) {
    get_ready();
    say(0);
  })};
  const ibv_ah_attr address = at_lid(peer.hear());
  const std::uint32_t number = peer.hear();
  peer.hear();
  peer.send(SIGSTOP);
  peer.wait_until(WSTOPPED);
  must(point(sender, number, address));
  sender.send("patient");
  ibv_wc completion{};
  EXPECT_FALSE(wait_until([&] { return ibv_poll_cq(sender.cq, 1, &completion) != 0; }, 5s));
  peer.send(SIGCONT);
  EXPECT_EQ(sender.next_completion().status, IBV_WC_SUCCESS);
}

// By the last round, the child's acknowledgements wait for its answers.
TEST(Receiver, AcknowledgesItsLastMessageThoughItSkipsItsExitHandlers) {
  constexpr int kRounds = 200;
  const auto spin_for_a_receive = [](const Queues& queues) {
    ibv_wc completion{};
    while (ibv_poll_cq(queues.cq, 1, &completion) == 0 ||
           (completion.status == IBV_WC_SUCCESS && completion.opcode != IBV_WC_RECV)) {
    }
    ASSERT_EQ(completion.status, IBV_WC_SUCCESS);
    queues.receive(1);
  };
  const Queues sender;
  const ForkedChild peer{callee_for(sender, [&](const Queues& own, auto get_ready, auto /*say*/) {
    get_ready();
    for (int round = 0; round < kRounds; ++round) {
      spin_for_a_receive(own);
      own.send("pong");
    }
    spin_for_a_receive(own);
    ::_exit(0);
  })};
  const ibv_ah_attr address = at_lid(peer.hear());
  must(point(sender, peer.hear(), address));
  sender.receive(1);
  for (int round = 0; round < kRounds; ++round) {
    sender.send("ping");
    spin_for_a_receive(sender);
  }
  sender.send("last");
  EXPECT_EQ(sender.next_completion().status, IBV_WC_SUCCESS);
}

TEST(ProcessWithoutDescriptors, FailsItsPeersRequest) {
  const Queues sender;
  const ForkedChild peer{
      callee_for(sender, [](const Queues& /*own*/, auto /*get_ready*/, auto say) {
        const rlimit few{64, 64};
        must(::setrlimit(RLIMIT_NOFILE, &few));
        while (::dup(0) >= 0) {
        }
        say(0);
      })};
  const ibv_ah_attr address = at_lid(peer.hear());
  const std::uint32_t number = peer.hear();
  peer.hear();
  must(point(sender, number, address));
  sender.send("lost");
  EXPECT_EQ(sender.next_completion().status, IBV_WC_RETRY_EXC_ERR);
}

// At any fork, the threads that the child lacks hold locks and pins.
TEST(ChildProcess, DestroysWhatItInheritedAndLeavesItsParentUnharmed) {
  auto writer = std::make_unique<Queues>();
  auto target = std::make_unique<Queues>();
  must(point(*writer, *target));
  must(point(*target, *writer));
  std::jthread traffic{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ibv_sge all = writer->slice(0, 4096);
      writer->post({.sg_list = &all,
                    .num_sge = 1,
                    .opcode = IBV_WR_RDMA_WRITE,
                    .wr = {.rdma = {target->address(), target->mr->rkey}}});
      ibv_wc completion{};
      while (ibv_poll_cq(writer->cq, 1, &completion) == 0) {
      }
      ASSERT_EQ(completion.status, IBV_WC_SUCCESS);
    }
  }};
  // Under ASan each fork can take a second: see tests/sanitizers/quiet_forks.cpp.
  const int rounds = is_sanitized() ? 10 : 100;
  for (int round = 0; round < rounds; ++round) {
    const ForkedChild child{[&](auto say) {
      ::alarm(30);
      ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
      must(ibv_modify_qp(writer->qp, &error, IBV_QP_STATE));
      writer.reset();
      target.reset();
      say(testing::Test::HasFailure());
    }};
    ASSERT_EQ(child.hear(), 0);
  }
}

}  // namespace
}  // namespace iwarp::test
