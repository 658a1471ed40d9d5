// UC queue pairs, whose sender never hears of what went wrong at the other end.
#include "tests/transport/roce/rig.hpp"

namespace iwarp::test {
namespace {

class UnreliableConnected : public testing::Test {
 protected:
  ibv_wc_status write(std::string_view text, std::uint32_t key, ibv_wr_opcode opcode) const {
    a.post({.opcode = opcode, .imm_data = 7, .wr = {.rdma = {b.address(100), key}}}, text);
    return a.next_completion().status;
  }

  UnreliableQueues a;
  UnreliableQueues b;
};

TEST_F(UnreliableConnected, DropsAWriteWithAWrongKeyAndGoesOn) {
  pair_up(a, b);
  b.receive(1);
  EXPECT_EQ(write("bad", b.mr->rkey ^ 1, IBV_WR_RDMA_WRITE_WITH_IMM), IBV_WC_SUCCESS);
  EXPECT_EQ(write("bad", b.mr->rkey ^ 1, IBV_WR_RDMA_WRITE), IBV_WC_SUCCESS);
  EXPECT_EQ(b.buffer[100], 0);
  EXPECT_EQ(write("good", b.mr->rkey, IBV_WR_RDMA_WRITE_WITH_IMM), IBV_WC_SUCCESS);
  const ibv_wc received = b.next_completion();
  EXPECT_EQ(received.status, IBV_WC_SUCCESS);
  EXPECT_EQ(received.byte_len, 4);
  EXPECT_EQ(b.text(100, 4), "good");
}

TEST_F(UnreliableConnected, DropsASendThatHasNoReceive) {
  pair_up(a, b);
  a.send("lost");
  EXPECT_EQ(a.next_completion().status, IBV_WC_SUCCESS);
  b.receive(1);
  a.send("found");
  EXPECT_EQ(b.next_completion().byte_len, 5);
}

TEST_F(UnreliableConnected, FailsOnlyTheReceiverOfALongSend) {
  pair_up(a, b);
  b.receive(1, 0, 2);
  for (int count = 0; count < 2; ++count) {
    a.send("too long");
    EXPECT_EQ(a.next_completion().status, IBV_WC_SUCCESS);
  }
  EXPECT_EQ(b.next_completion().status, IBV_WC_LOC_LEN_ERR);
  EXPECT_EQ(state_of(a), IBV_QPS_RTS);
}

TEST_F(UnreliableConnected, ReachesAPeerThatWasLate) {
  must(bring_up(a, b.qp->qp_num));
  a.send("early");
  EXPECT_EQ(a.next_completion().status, IBV_WC_SUCCESS);
  must(bring_up(b, a.qp->qp_num));
  b.receive(1);
  a.send("in time");
  EXPECT_EQ(b.next_completion().byte_len, 7);
}

TEST_F(UnreliableConnected, HasNoRead) {
  pair_up(a, b);
  a.post({.opcode = IBV_WR_RDMA_READ});
  EXPECT_EQ(a.next_completion().status, IBV_WC_LOC_QP_OP_ERR);
}

}  // namespace
}  // namespace iwarp::test
