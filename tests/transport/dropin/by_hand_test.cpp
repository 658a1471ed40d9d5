// Queue pairs connected with ibv_modify_qp, as programs for InfiniBand do.
#include <arpa/inet.h>

#include <algorithm>
#include <span>

#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

// The queue pair made first has the lower number, and so is the one that calls.
class ByHand : public testing::Test {
 protected:
  Queues stranger;
  Queues caller;
  Queues callee;
};

TEST_F(ByHand, ConnectsByGidWhenTheCallerIsReadyFirst) {
  must(point(caller, callee));
  caller.send("early");
  callee.receive(1);
  must(point(callee, caller));
  EXPECT_EQ(callee.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(callee.text(0, 5), "early");
}

TEST_F(ByHand, ConnectsByLidWhenTheCalleeIsReadyFirst) {
  must(point(callee, caller, by_lid()));
  callee.send("early");
  caller.receive(1);
  must(point(caller, callee, by_lid()));
  EXPECT_EQ(caller.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(caller.text(0, 5), "early");
}

TEST_F(ByHand, AttachesOnlyTheQueuePairThatWasNamed) {
  callee.receive(1);
  must(point(stranger, callee));
  stranger.send("wrong");
  must(point(callee, caller));
  must(point(caller, callee));
  caller.send("right");
  EXPECT_EQ(callee.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(callee.text(0, 5), "right");
}

TEST_F(ByHand, TurnsAwayACallerWithTheWrongSecret) {
  ibv_ah_attr guessed = by_gid();
  guessed.grh.dgid.raw[8] ^= 1;
  must(point(callee, caller));
  must(point(caller, callee, guessed));
  caller.write("data", callee.address(), callee.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(callee.buffer[0], 0);
}

TEST_F(ByHand, SendsNothingToACalleeThatDoesNotKnowTheRestOfTheSecret) {
  ibv_ah_attr other_process = by_gid();
  other_process.grh.dgid.raw[15] ^= 2;
  must(point(callee, caller));
  must(point(caller, callee, other_process));
  caller.write("data", callee.address(), callee.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(callee.buffer[0], 0);
}

TEST_F(ByHand, FlushesNothingWhenReset) {
  must(ibv_resize_cq(caller.cq, 1));
  caller.receive(1);
  must(point(caller, callee));
  caller.send("never answered");
  ibv_qp_attr reset{.qp_state = IBV_QPS_RESET};
  must(ibv_modify_qp(caller.qp, &reset, IBV_QP_STATE));
  // Two flushed requests would have overflowed the queue for good.
  must(point(caller, stranger));
  must(point(stranger, caller));
  caller.write("data", stranger.address(), stranger.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_SUCCESS);
}

TEST_F(ByHand, RejectsAnRdmaCmClient) {
  must(point(callee, caller));
  Channel client;
  client.connect(by_lid().dlid, stranger);
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_REJECTED).status, 28);
}

TEST_F(ByHand, IsReachedOnLoopback) {
  const ibv_gid gid = by_gid().grh.dgid;
  EXPECT_TRUE(std::ranges::equal(std::span{gid.raw}.subspan(2, 4), std::array{127, 0, 0, 1}));
}

TEST_F(ByHand, RefusesTheAddressOfAnotherKindOfDevice) {
  EXPECT_EQ(point(caller, callee, {.grh = {.dgid = {.raw = {0xFE, 0x80}}}, .is_global = 1}),
            EINVAL);
}

TEST_F(ByHand, CompletesAWriteOnlyWhenItHasLanded) {
  must(point(caller, callee));
  must(point(callee, caller));
  for (int round = 0; round < 50; ++round) {
    const std::string text = std::to_string(round);
    caller.write(text, callee.address(), callee.mr->rkey);
    ibv_wc completion{};
    while (ibv_poll_cq(caller.cq, 1, &completion) == 0) {
    }
    ASSERT_EQ(callee.text(0, text.size()), text);
  }
}

TEST_F(ByHand, EnforcesTheQueuePairsAccessFlags) {
  must(point(caller, callee));
  must(point(callee, caller, by_gid(), IBV_ACCESS_REMOTE_READ));
  caller.write("data", callee.address(), callee.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(callee.buffer[0], 0);
}

TEST_F(ByHand, ShowsAPeersLeavingOnlyToASender) {
  caller.receive(1);
  must(point(caller, callee));
  must(point(callee, caller));
  caller.write("data", callee.address(), callee.mr->rkey);
  ASSERT_EQ(caller.next_completion().status, IBV_WC_SUCCESS);

  must(ibv_destroy_qp(std::exchange(callee.qp, nullptr)));
  caller.write("lost", callee.address(), callee.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_WR_FLUSH_ERR);
}

TEST_F(ByHand, ConnectsAQueuePairToItself) {
  caller.receive(1, 8);
  must(point(caller, caller));
  caller.send("self", 2);
  EXPECT_EQ(caller.next_completion().wr_id, 1);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(caller.text(8, 4), "self");
}

// Each waits for its retry time, so they wait together.
TEST_F(ByHand, FailsARequestToAPeerThatIsAbsentNotReadyOrAnothers) {
  Queues gone;
  Queues to_gone;
  const Queues to_taken;
  must(point(caller, callee));
  must(point(to_gone, gone));
  must(ibv_destroy_qp(std::exchange(gone.qp, nullptr)));
  must(point(stranger, stranger));
  must(point(to_taken, stranger));
  const auto senders = std::to_array<const Queues*>({&caller, &to_gone, &to_taken});
  for (const Queues* sender : senders) sender->send("lost");
  for (const Queues* sender : senders)
    EXPECT_EQ(sender->next_completion().status, IBV_WC_RETRY_EXC_ERR);
}

TEST_F(ByHand, KeepsNothingOfAChangeWhosePeerIsNoIwarpDevice) {
  ASSERT_EQ(point(caller, callee, {}), EINVAL);
  ibv_qp_attr attributes{};
  ibv_qp_init_attr made_with{};
  must(ibv_query_qp(caller.qp, &attributes, IBV_QP_STATE, &made_with));
  EXPECT_EQ(attributes.qp_state, IBV_QPS_INIT);
  EXPECT_EQ(attributes.dest_qp_num, 0);
}

TEST_F(ByHand, LosesAPeerWhoseContextIsClosed) {
  ibv_context* context = must(ibv_open_device(the_context()->device));
  Queues owned{64, nullptr, context};
  must(point(caller, owned));
  must(point(owned, caller));
  caller.write("data", owned.address(), owned.mr->rkey);
  ASSERT_EQ(caller.next_completion().status, IBV_WC_SUCCESS);

  must(ibv_close_device(context));
  caller.write("late", owned.address(), owned.mr->rkey);
  EXPECT_EQ(caller.next_completion().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(owned.text(0, 4), "data");
}

TEST(ClosedContext, GivesItsKeysBack) {
  ibv_device_attr limits{};
  must(ibv_query_device(the_context(), &limits));
  // A program's handles stay its own to free.
  std::vector<ibv_mr*> regions;
  std::vector<ibv_pd*> domains;
  for (int round = 0; round < 2; ++round) {
    ibv_context* context = must(ibv_open_device(the_context()->device));
    domains.push_back(must(ibv_alloc_pd(context)));
    for (int count = 0; count <= limits.max_mr / 2; ++count)
      regions.push_back(must(ibv_reg_mr(domains.back(), nullptr, 0, 0)));
    must(ibv_close_device(context));
  }
  for (ibv_mr* region : regions) ASSERT_EQ(ibv_dereg_mr(region), 0);
  for (ibv_pd* domain : domains) EXPECT_EQ(ibv_dealloc_pd(domain), 0);
}

TEST_F(ByHand, ConnectsAgainAfterAReset) {
  for (const std::string_view text : {"first", "again"}) {
    callee.receive(1);
    must(point(caller, callee));
    must(point(callee, caller));
    caller.send(text);
    EXPECT_EQ(callee.next_completion().status, IBV_WC_SUCCESS);
    EXPECT_EQ(callee.text(0, 5), text);
    ibv_qp_attr reset{.qp_state = IBV_QPS_RESET};
    must(ibv_modify_qp(caller.qp, &reset, IBV_QP_STATE));
    must(ibv_modify_qp(callee.qp, &reset, IBV_QP_STATE));
  }
}

}  // namespace
}  // namespace iwarp::test
