// The verbs that the C++ API does not have, and the translation of those that it has.
#include <arpa/inet.h>
#include <poll.h>
#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "tests/support/wait.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

class Verbs : public testing::Test {
 protected:
  void SetUp() override { connect(client, a, server, b); }

  // The Write has been judged once b has either the Send behind it or an error.
  bool write_lands(std::uint64_t address, std::uint32_t key) const {
    b.receive(1, 2048);
    a.write("data", address, key);
    a.send("done");
    return b.next_completion().status == IBV_WC_SUCCESS;
  }

  void expect_access_error() const {
    const ibv_async_event event = next_async_event();
    EXPECT_EQ(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
    EXPECT_EQ(event.element.qp, b.qp);
  }

  // Bytes 100 to 199 of b's buffer.
  ibv_mw_bind_info window_range() const {
    return {b.mr, b.address(100), 100, IBV_ACCESS_REMOTE_WRITE};
  }

  std::uint32_t bind_type_2(ibv_mw* window) const {
    const std::uint32_t key = ibv_inc_rkey(window->rkey);
    b.post({.opcode = IBV_WR_BIND_MW, .bind_mw = {window, key, window_range()}});
    EXPECT_EQ(b.next_completion().opcode, IBV_WC_BIND_MW);
    return key;
  }

  Queues a;
  Queues b;
  Channel client;
  Channel server;
};

TEST_F(Verbs, PostsAChainUpToItsFirstBadRequest) {
  b.receive(1);
  std::string_view{"gathered"}.copy(a.buffer.data(), 8);
  std::array<ibv_sge, 5> slices{a.slice(4, 4), a.slice(0, 4)};
  ibv_send_wr too_long{.sg_list = slices.data(), .num_sge = 5, .opcode = IBV_WR_SEND};
  ibv_send_wr good{
      .next = &too_long, .sg_list = slices.data(), .num_sge = 2, .opcode = IBV_WR_SEND};
  ibv_send_wr* bad = nullptr;
  EXPECT_EQ(ibv_post_send(a.qp, &good, &bad), EINVAL);
  EXPECT_EQ(bad, &too_long);
  EXPECT_EQ(b.next_completion().byte_len, 8);
  EXPECT_EQ(b.text(0, 8), "eredgath");
  ibv_wc unsignalled;
  EXPECT_EQ(ibv_poll_cq(a.cq, 1, &unsignalled), 0);
}

TEST_F(Verbs, BuildsAListWithTheWrInterfaceAndCopiesInlineDataAtOnce) {
  b.receive(1);
  b.receive(2, 64);
  ibv_qp_ex* qp = must(ibv_qp_to_qp_ex(a.qp));
  std::string text = "first";
  ibv_wr_start(qp);
  ibv_wr_send(qp);
  ibv_wr_set_inline_data(qp, text.data(), text.size());
  ibv_wr_abort(qp);

  ibv_wr_start(qp);
  ibv_wr_rdma_write_imm(qp, b.mr->rkey, b.address(512), htonl(7));
  ibv_wr_set_inline_data(qp, text.data(), text.size());
  text = "other";
  ibv_wr_send(qp);
  ibv_wr_set_inline_data(qp, text.data(), text.size());
  must(ibv_wr_complete(qp));

  const ibv_wc written = b.next_completion();
  EXPECT_EQ(written.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
  EXPECT_EQ(written.wc_flags, IBV_WC_WITH_IMM);
  EXPECT_EQ(ntohl(written.imm_data), 7);
  EXPECT_EQ(written.byte_len, 5);
  EXPECT_EQ(b.text(512, 5), "first");
  EXPECT_EQ(b.next_completion().wr_id, 2);
  EXPECT_EQ(b.text(64, 5), "other");
}

TEST_F(Verbs, PostsNoneOfAListThatHasABadRequest) {
  b.receive(1);
  ibv_qp_ex* qp = must(ibv_qp_to_qp_ex(a.qp));
  ibv_wr_start(qp);
  ibv_wr_send(qp);
  ibv_wr_set_sge(qp, a.mr->lkey, a.address(), 1);
  ibv_wr_send(qp);
  ibv_wr_set_sge(qp, a.mr->lkey, a.address(), 0x80000001);
  EXPECT_EQ(ibv_wr_complete(qp), EINVAL);
  a.send("first");
  EXPECT_EQ(b.next_completion().byte_len, 5);
}

TEST_F(Verbs, WakesForSolicitedEventsOnly) {
  b.receive(1);
  b.receive(2);
  must(ibv_req_notify_cq(b.cq, 1));
  a.send("quiet");
  b.next_completion();
  a.post({.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SOLICITED}, "loud");

  ibv_cq* cq = nullptr;
  void* context = nullptr;
  must(ibv_get_cq_event(b.channel, &cq, &context));
  ibv_ack_cq_events(cq, 1);
  EXPECT_EQ(context, &b);
  EXPECT_EQ(b.text(0, 4), "loud");
}

// Polling an empty queue calls epoll_wait(), and a thread that polls a lot takes a short cut.
TEST_F(Verbs, PollingIsNoCancellationPoint) {
  std::atomic<int> polls{0};
  std::atomic<bool> is_cancelled{false};
  bool has_finished = false;
  std::thread poller{[&] {
    for (int polls_left = 20'000; polls_left > 0; ++polls) {
      ibv_wc completion;
      ibv_poll_cq(a.cq, 1, &completion);
      if (is_cancelled) --polls_left;
    }
    has_finished = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }};
  EXPECT_TRUE(wait_until([&] { return polls > 20'000; }));
  must(pthread_cancel(poller.native_handle()));
  is_cancelled = true;
  poller.join();
  EXPECT_TRUE(has_finished);
}

// A wait for one event brings another, which the program takes next until it changes its ways.
TEST_F(Verbs, ShowsAnEventOnItsDescriptorThatAWaitForAnotherBrought) {
  const auto take_event = [](const Queues& queues) {
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    must(ibv_get_cq_event(queues.channel, &cq, &context));
    ibv_ack_cq_events(cq, 1);
    queues.next_completion();
  };
  for (int round = 1; round <= 1000; ++round) {
    b.receive(1);
    must(ibv_req_notify_cq(a.cq, 0));
    must(ibv_req_notify_cq(b.cq, 0));
    a.send("event");
    take_event(a);
    pollfd readable{b.channel->fd, POLLIN};
    const bool looks = round % 200 == 0;
    ASSERT_TRUE(!looks || wait_until([&] { return poll(&readable, 1, 0) == 1; }));
    take_event(b);
  }
}

TEST_F(Verbs, ResizesACompletionQueueWithoutLosingCompletions) {
  must(rdma_disconnect(client.id));
  for (std::uint64_t id = 1; id <= 3; ++id) a.post({.wr_id = id, .opcode = IBV_WR_RDMA_WRITE});
  EXPECT_EQ(ibv_resize_cq(a.cq, 2), EINVAL);
  must(ibv_resize_cq(a.cq, 3));
  EXPECT_EQ(a.cq->cqe, 3);
  for (std::uint64_t id = 1; id <= 3; ++id) EXPECT_EQ(a.next_completion().wr_id, id);
}

TEST_F(Verbs, ReportsAnOverflowAndEndsTheConnection) {
  must(ibv_resize_cq(a.cq, 1));
  a.post({.opcode = IBV_WR_RDMA_WRITE});
  a.post({.opcode = IBV_WR_RDMA_WRITE});
  const ibv_async_event event = next_async_event();
  EXPECT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
  EXPECT_EQ(event.element.cq, a.cq);
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_DISCONNECTED);
}

TEST_F(Verbs, KeepsTheConnectionAfterALocalErrorUntilTheErrorStateIsAskedFor) {
  ibv_sge unregistered{.length = 1};
  a.post({.sg_list = &unregistered, .num_sge = 1, .opcode = IBV_WR_SEND});
  EXPECT_EQ(a.next_completion().status, IBV_WC_LOC_PROT_ERR);
  EXPECT_FALSE(client.has_event());
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  must(ibv_modify_qp(a.qp, &error, IBV_QP_STATE));
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_DISCONNECTED);
}

TEST_F(Verbs, AppliesAReregistrationToThePeer) {
  EXPECT_TRUE(write_lands(b.address(), b.mr->rkey));
  EXPECT_EQ(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_PD, nullptr, nullptr, 0, 0),
            IBV_REREG_MR_ERR_INPUT);
  EXPECT_EQ(
      ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, IBV_ACCESS_REMOTE_WRITE),
      IBV_REREG_MR_ERR_CMD);
  must(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, IBV_ACCESS_LOCAL_WRITE));
  EXPECT_FALSE(write_lands(b.address(8), b.mr->rkey));
  EXPECT_EQ(b.buffer[8], 0);
  expect_access_error();
}

TEST_F(Verbs, KeepsAPeerInsideAType1Window) {
  ibv_mw* window = must(ibv_alloc_mw(b.pd, IBV_MW_TYPE_1));
  ibv_mw_bind bind{.bind_info = window_range()};
  must(ibv_bind_mw(b.qp, window, &bind));
  EXPECT_EQ(ibv_dereg_mr(b.mr), EBUSY);
  EXPECT_TRUE(write_lands(b.address(196), window->rkey));
  EXPECT_EQ(b.text(196, 4), "data");
  EXPECT_FALSE(write_lands(b.address(197), window->rkey));
  EXPECT_EQ(b.buffer[200], 0);
  expect_access_error();
  must(ibv_dealloc_mw(window));
}

TEST_F(Verbs, InvalidatesAType2WindowFromEitherSide) {
  ibv_mw* window = must(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2));
  std::uint32_t key = bind_type_2(window);
  EXPECT_TRUE(write_lands(b.address(100), key));
  b.receive(1);
  a.post({.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = key});
  const ibv_wc received = b.next_completion();
  EXPECT_EQ(received.wc_flags, IBV_WC_WITH_INV);
  EXPECT_EQ(received.invalidated_rkey, key);

  key = bind_type_2(window);
  b.post({.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = key});
  EXPECT_EQ(b.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_FALSE(write_lands(b.address(104), key));
  must(ibv_dealloc_mw(window));
}

TEST_F(Verbs, TellsTheKeyOfAType2WindowOnlyToAProgramThatGaveAPart) {
  ibv_mw* window = must(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2));
  const std::uint32_t unbound = window->rkey;
  b.post({.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = bind_type_2(window)});
  EXPECT_EQ(window->rkey, unbound);
  b.next_completion();
  b.post({.opcode = IBV_WR_BIND_MW, .bind_mw = {window, 0xBA, window_range()}});
  b.next_completion();
  EXPECT_EQ(window->rkey, (unbound & ~0xFFU) | 0xBA);
  EXPECT_TRUE(write_lands(b.address(100), window->rkey));
  must(ibv_dealloc_mw(window));
}

TEST_F(Verbs, FailsABindBeyondItsRegion) {
  ibv_mw* window = must(ibv_alloc_mw(b.pd, IBV_MW_TYPE_1));
  ibv_mw_bind bind{.bind_info = {b.mr, b.address(4000), 97, IBV_ACCESS_REMOTE_READ}};
  must(ibv_bind_mw(b.qp, window, &bind));
  EXPECT_EQ(b.next_completion().status, IBV_WC_MW_BIND_ERR);
  must(ibv_dealloc_mw(window));
}

TEST_F(Verbs, RefusesToDestroyWhatIsInUse) {
  EXPECT_EQ(ibv_destroy_cq(a.cq), EBUSY);
  EXPECT_EQ(ibv_destroy_comp_channel(a.channel), EBUSY);
  EXPECT_EQ(ibv_dealloc_pd(a.pd), EBUSY);
}

TEST_F(Verbs, RefusesWhatItDoesNotHave) {
  const auto error_of = [](const void* object) { return object == nullptr ? errno : 0; };
  for (const ibv_qp_type type : {IBV_QPT_UD, IBV_QPT_UC, IBV_QPT_XRC_SEND, IBV_QPT_RAW_PACKET}) {
    ibv_qp_init_attr wanted{.send_cq = a.cq, .recv_cq = a.cq, .qp_type = type};
    EXPECT_EQ(error_of(ibv_create_qp(a.pd, &wanted)), EOPNOTSUPP);
  }
  ibv_ah_attr address{};
  EXPECT_EQ(error_of(ibv_create_ah(a.pd, &address)), EOPNOTSUPP);
  ibv_xrcd_init_attr domain{};
  EXPECT_EQ(error_of(ibv_open_xrcd(the_context(), &domain)), EOPNOTSUPP);
  const ibv_gid group{};
  EXPECT_EQ(ibv_attach_mcast(a.qp, &group, 0), EOPNOTSUPP);
}

TEST_F(Verbs, RefusesMemoryThatAPeerCouldCrashOn) {
  void* read_only = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_EQ(ibv_reg_mr(a.pd, read_only, 4096, kAllAccess), nullptr);
  EXPECT_EQ(errno, EFAULT);
  munmap(read_only, 4096);
  EXPECT_EQ(ibv_reg_mr(a.pd, nullptr, 4096, 0), nullptr);
  EXPECT_EQ(errno, EFAULT);
}

TEST(ExtendedCq, ShowsEachFieldOfACompletion) {
  Queues queues;
  ibv_cq_init_attr_ex wanted{.cqe = 4, .wc_flags = IBV_WC_STANDARD_FLAGS};
  ibv_cq_ex* cq = must(ibv_create_cq_ex(the_context(), &wanted));
  ibv_qp_init_attr plain{.send_cq = ibv_cq_ex_to_cq(cq),
                         .recv_cq = ibv_cq_ex_to_cq(cq),
                         .cap = {1, 2, 1, 1},
                         .qp_type = IBV_QPT_RC};
  must(ibv_destroy_qp(std::exchange(queues.qp, must(ibv_create_qp(queues.pd, &plain)))));
  ibv_poll_cq_attr nothing{};
  EXPECT_EQ(ibv_start_poll(cq, &nothing), ENOENT);

  queues.receive(8);
  queues.receive(9);
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  must(ibv_modify_qp(queues.qp, &error, IBV_QP_STATE));
  ASSERT_EQ(ibv_start_poll(cq, &nothing), 0);
  EXPECT_EQ(cq->wr_id, 8);
  EXPECT_EQ(cq->status, IBV_WC_WR_FLUSH_ERR);
  EXPECT_EQ(ibv_wc_read_qp_num(cq), queues.qp->qp_num);
  EXPECT_EQ(ibv_next_poll(cq), 0);
  EXPECT_EQ(cq->wr_id, 9);
  EXPECT_EQ(ibv_next_poll(cq), ENOENT);
  ibv_end_poll(cq);
  must(ibv_destroy_qp(std::exchange(queues.qp, nullptr)));
  must(ibv_destroy_cq(ibv_cq_ex_to_cq(cq)));
}

TEST(SharedReceives, ServeSeveralQueuePairsAndWarnWhenLow) {
  const Queues owner;
  ibv_srq_init_attr wanted{.attr = {.max_wr = 4, .max_sge = 1}};
  ibv_srq* srq = must(ibv_create_srq(owner.pd, &wanted));
  for (std::uint64_t id = 0; id < 3; ++id) {
    ibv_sge room = owner.slice(id * 8, 8);
    ibv_recv_wr request{.wr_id = id, .sg_list = &room, .num_sge = 1};
    must(ibv_post_srq_recv(srq, &request, nullptr));
  }
  ibv_srq_attr limit{.srq_limit = 2};
  must(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT));

  for (std::uint64_t id = 0; id < 2; ++id) {
    const Queues sender;
    const Queues receiver{4, srq};
    Channel client;
    Channel server;
    connect(client, sender, server, receiver);
    sender.send(id == 0 ? "one" : "two");
    EXPECT_EQ(receiver.next_completion().wr_id, id);
    if (id == 1) {
      EXPECT_EQ(next_async_event().event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
    }
    // The shared receives are not flushed with one of their users.
    must(rdma_disconnect(client.id));
    EXPECT_EQ(next_async_event().event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
    EXPECT_EQ(ibv_destroy_srq(srq), EBUSY);
  }
  EXPECT_EQ(owner.text(0, 3), "one");
  EXPECT_EQ(owner.text(8, 3), "two");
  must(ibv_destroy_srq(srq));
}

}  // namespace
}  // namespace iwarp::test
