// What fails on a RoCE adapter. Each works by default, and fails in the same way with --strict.
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <thread>

#include "tests/transport/roce/rig.hpp"

namespace iwarp::test {
namespace {

template <typename Value>
Value if_strict(Value failure) {
  return kIsStrict ? failure : Value{};
}

// ctest needs the two programs' tests to have different names.
class RoceHabit : public testing::TestWithParam<bool> {
 protected:
  ibv_wc_status send_from_a(std::uint32_t length) const {
    ibv_sge source = a.slice(0, length);
    a.post({.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND});
    return a.next_completion().status;
  }

  Queues a;
  Queues b;
};

INSTANTIATE_TEST_SUITE_P(, RoceHabit, testing::Values(kIsStrict),
                         [](const auto& mode) { return mode.param ? "Strict" : "Forgiving"; });

TEST_P(RoceHabit, OfNoneWorks) {
  pair_up(a, b);
  b.receive(1, 0, 4000);
  EXPECT_EQ(send_from_a(4000), IBV_WC_SUCCESS);
  EXPECT_EQ(b.next_completion().byte_len, 4000);
}

TEST_P(RoceHabit, OfLeavingOutTheGrh) {
  const Path by_lid{.address = {.port_num = 1}};
  ASSERT_EQ(bring_up(a, b.qp->qp_num, by_lid), if_strict(EINVAL));
  if (kIsStrict) return;
  must(bring_up(b, a.qp->qp_num, by_lid));
  b.receive(1);
  EXPECT_EQ(send_from_a(8), IBV_WC_SUCCESS);
}

TEST_P(RoceHabit, OfAShortMask) {
  EXPECT_EQ(bring_up(a, b.qp->qp_num, {.left_out = IBV_QP_MIN_RNR_TIMER}), if_strict(EINVAL));
  EXPECT_EQ(state_of(a), kIsStrict ? IBV_QPS_INIT : IBV_QPS_RTS);
}

TEST_P(RoceHabit, OfPsnsThatDisagree) {
  must(bring_up(a, b.qp->qp_num));
  must(bring_up(b, a.qp->qp_num, {.receive_psn = 5000}));
  a.receive(1);
  b.send("this way they agree");
  EXPECT_EQ(b.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(a.next_completion().status, IBV_WC_SUCCESS);
  b.receive(2);
  EXPECT_EQ(send_from_a(8), if_strict(IBV_WC_RETRY_EXC_ERR));
  EXPECT_EQ(state_of(b), IBV_QPS_RTS);
}

TEST_P(RoceHabit, OfMtusThatDisagree) {
  must(bring_up(a, b.qp->qp_num, {.mtu = IBV_MTU_4096}));
  must(bring_up(b, a.qp->qp_num, {.mtu = IBV_MTU_512}));
  b.receive(1, 0, 4000);
  b.receive(2, 0, 4000);
  EXPECT_EQ(send_from_a(512), IBV_WC_SUCCESS);
  EXPECT_EQ(send_from_a(513), if_strict(IBV_WC_REM_INV_REQ_ERR));
}

TEST_P(RoceHabit, OfALateReceiveWithNoRetries) {
  must(bring_up(a, b.qp->qp_num, {.rnr_retry = 0}));
  must(bring_up(b, a.qp->qp_num));
  b.receive(1);
  ASSERT_EQ(send_from_a(8), IBV_WC_SUCCESS);
  b.next_completion();
  a.send("early");
  if (!kIsStrict) {
    // Its response comes behind the Send, so the receive is certainly late.
    b.post({.opcode = IBV_WR_RDMA_READ});
    ASSERT_EQ(b.next_completion().status, IBV_WC_SUCCESS);
    b.receive(2);
  }
  EXPECT_EQ(a.next_completion().status, if_strict(IBV_WC_RNR_RETRY_EXC_ERR));
}

TEST_P(RoceHabit, OfNeverSignalling) {
  pair_up(a, b);
  ibv_send_wr request{.opcode = IBV_WR_RDMA_WRITE};
  ibv_send_wr* bad = nullptr;
  for (int count = 0; count < 16; ++count) must(ibv_post_send(a.qp, &request, &bad));
  EXPECT_EQ(ibv_post_send(a.qp, &request, &bad), if_strict(ENOMEM));
}

// Capabilities are the thread's own, so the other tests keep theirs.
TEST_P(RoceHabit, OfRegisteringPastTheLimitOnLockedMemory) {
  rlimit before{};
  must(getrlimit(RLIMIT_MEMLOCK, &before));
  const rlimit low{rlim_t{64} * 1024, before.rlim_max};
  must(setrlimit(RLIMIT_MEMLOCK, &low));
  std::thread{[this] {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
    ASSERT_EQ(syscall(SYS_capset, &header, none.data()), 0);
    std::vector<char> memory(std::size_t{32} * 1024);
    ibv_mr* first = must(ibv_reg_mr(a.pd, memory.data(), memory.size(), 0));
    ibv_mr* second = ibv_reg_mr(a.pd, memory.data(), memory.size(), 0);
    EXPECT_EQ(second == nullptr ? errno : 0, if_strict(ENOMEM));
    must(ibv_dereg_mr(first));
    if (second == nullptr) second = ibv_reg_mr(a.pd, memory.data(), memory.size(), 0);
    EXPECT_EQ(ibv_dereg_mr(must(second)), 0);
  }}.join();
  must(setrlimit(RLIMIT_MEMLOCK, &before));
}

TEST_P(RoceHabit, OfLongPrivateData) {
  const Channel server;
  Channel client;
  client.resolve(server.listen());
  const std::string data(57, 'x');
  rdma_conn_param parameters{
      .private_data = data.data(), .private_data_len = 57, .qp_num = a.qp->qp_num};
  EXPECT_EQ(rdma_connect(client.id, &parameters) == 0 ? 0 : errno, if_strict(EINVAL));
}

TEST_P(RoceHabit, OfAPeerThatIsNotThereIsNeverForgiven) {
  must(bring_up(a, 0x123456));
  EXPECT_EQ(send_from_a(8), IBV_WC_RETRY_EXC_ERR);
}

}  // namespace
}  // namespace iwarp::test
