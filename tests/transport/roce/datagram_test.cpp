// UD queue pairs, address handles and multicast.
#include <netinet/ip.h>

#include <csignal>

#include "cm/internet_checksum.hpp"
#include "tests/support/forked_child.hpp"
#include "tests/transport/roce/rig.hpp"
#include "tests/transport/shm/mappings.hpp"

namespace iwarp::test {
namespace {

class Datagrams : public testing::Test {
 protected:
  std::uint32_t to() const { return b.qp->qp_num; }

  DatagramQueues a;
  DatagramQueues b;
};

class DatagramsFromGid : public Datagrams, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(, DatagramsFromGid, testing::Range(0, 6));

TEST_P(DatagramsFromGid, CanBeAnsweredFromTheirCompletion) {
  const auto index = static_cast<std::uint8_t>(GetParam());
  b.receive(1);
  ASSERT_EQ(a.send_to(to(), "ping", this_host(index)), IBV_WC_SUCCESS);
  ibv_wc received = b.next_completion();
  EXPECT_EQ(received.byte_len, kGrh + 4);
  EXPECT_EQ(received.src_qp, a.qp->qp_num);
  EXPECT_EQ(received.wc_flags, IBV_WC_GRH);
  EXPECT_EQ(b.text(kGrh, 4), "ping");

  ibv_ah_attr back{};
  must(ibv_init_ah_from_wc(the_context(), 1, &received, reinterpret_cast<ibv_grh*>(b.buffer.data()),
                           &back));
  EXPECT_EQ(back.grh.sgid_index, index);
  EXPECT_EQ(back.grh.hop_limit, 9);
  a.receive(2);
  b.send_to(received.src_qp, "pong", back);
  EXPECT_EQ(a.next_text(), "pong");
}

TEST_F(Datagrams, OfRoceV2OverIpv4ShowAnIpHeaderInTheLastTwentyBytes) {
  b.receive(1);
  a.send_to(to(), "four");
  EXPECT_EQ(b.next_completion().sl, 2);
  iphdr header{};
  std::memcpy(&header, &b.buffer[20], sizeof header);
  EXPECT_EQ(header.version, 4);
  EXPECT_EQ(header.protocol, IPPROTO_UDP);
  EXPECT_EQ(ntohl(header.saddr), 0xC0000209);
  EXPECT_EQ(ntohs(header.tot_len), 20 + 8 + 12 + 8 + 4 + 4);
  EXPECT_EQ(ones_complement_sum(std::as_bytes(std::span{&header, 1})), 0xFFFF);
}

TEST_F(Datagrams, ThatAreWrongAreDroppedAndCostNoReceive) {
  b.receive(1, 0, kGrh + 8);
  EXPECT_EQ(a.send_to(to(), "key", this_host(), kQkey + 1), IBV_WC_SUCCESS);
  EXPECT_EQ(a.send_to(to(), "nine long"), IBV_WC_SUCCESS);
  EXPECT_EQ(a.send_to(to() ^ 0x80, "nobody"), IBV_WC_SUCCESS);
  EXPECT_EQ(a.send_to(0x123456, "no port"), IBV_WC_SUCCESS);
  EXPECT_EQ(a.send_to(to(), "own key", this_host(), 0x80000000), IBV_WC_SUCCESS);
  EXPECT_EQ(b.next_text(), "own key");
}

TEST_F(Datagrams, WithNoReceiveAreDroppedAndHoldUpNoOthersForGood) {
  const DatagramQueues c;
  c.receive(1);
  a.send_to(to(), "lost");
  a.send_to(c.qp->qp_num, "behind");
  EXPECT_EQ(c.next_text(), "behind");
  b.receive(2);
  a.send_to(to(), "found");
  EXPECT_EQ(b.next_text(), "found");
}

TEST_F(Datagrams, AboveTheMtuStopOnlyTheSendQueue) {
  ibv_ah_attr address = this_host();
  ibv_ah* handle = must(ibv_create_ah(a.pd, &address));
  std::array whole{a.slice(0, 4096), a.slice(0, 1)};
  a.post({.sg_list = whole.data(),
          .num_sge = 2,
          .opcode = IBV_WR_SEND,
          .wr = {.ud = {handle, to(), kQkey}}});
  EXPECT_EQ(a.next_completion().status, IBV_WC_LOC_LEN_ERR);
  must(ibv_destroy_ah(handle));
  EXPECT_EQ(state_of(a), IBV_QPS_SQE);
  EXPECT_EQ(a.send_to(to(), "flushed"), IBV_WC_WR_FLUSH_ERR);

  a.receive(1);
  b.send_to(a.qp->qp_num, "still here");
  EXPECT_EQ(a.next_text(), "still here");
  ibv_qp_attr again{.qp_state = IBV_QPS_RTS};
  must(ibv_modify_qp(a.qp, &again, IBV_QP_STATE));
  b.receive(2);
  a.send_to(to(), "again");
  EXPECT_EQ(b.next_text(), "again");
}

TEST_F(Datagrams, UseSharedMemoryWhileTheReceiverPollsAndGiveItsPagesBack) {
  constexpr std::size_t kFewPages = std::size_t{16} * 1024;
  const std::string text(64, 'x');
  ASSERT_TRUE(wait_until([&] {
    for (int count = 0; count < 200; ++count) {
      b.receive(1, 0, 256);
      a.send_to(to(), text);
      EXPECT_EQ(b.next_text(), text);
      ibv_wc none{};
      for (int polls = 0; polls < 8; ++polls) EXPECT_EQ(ibv_poll_cq(b.cq, 1, &none), 0);
    }
    return !shared_mappings().empty() && resident_bytes() > kFewPages;
  }));
  EXPECT_TRUE(wait_until([] { return resident_bytes() <= kFewPages; }));
  b.receive(1);
  a.send_to(to(), "after");
  EXPECT_EQ(b.next_text(), "after");
}

// Has room for `count` datagrams, each of which carries its number.
class BurstReceiver {
 public:
  explicit BurstReceiver(std::uint32_t count)
      : receives_{make_receives(owner_, count), ibv_destroy_srq} {}

  std::uint32_t number() const { return queues_.qp->qp_num; }
  std::uint32_t next() const { return queues_.next_completion().imm_data; }

 private:
  static ibv_srq* make_receives(const Queues& owner, std::uint32_t count) {
    ibv_srq_init_attr wanted{.attr = {.max_wr = count, .max_sge = 1}};
    ibv_srq* receives = must(ibv_create_srq(owner.pd, &wanted));
    ibv_sge room = owner.slice(0, 4096);
    ibv_recv_wr request{.sg_list = &room, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    for (; count != 0; --count) must(ibv_post_srq_recv(receives, &request, &bad));
    return receives;
  }

  Queues owner_;
  std::unique_ptr<ibv_srq, int (*)(ibv_srq*)> receives_;
  DatagramQueues queues_{kQkey, receives_.get()};
};

void send_numbered(const DatagramQueues& sender, std::uint32_t to, std::uint32_t first,
                   std::uint32_t end, std::uint32_t size) {
  ibv_ah_attr address = this_host();
  ibv_ah* handle = must(ibv_create_ah(sender.pd, &address));
  ibv_sge source = sender.slice(0, size);
  for (std::uint32_t number = first; number < end; ++number) {
    sender.post({.sg_list = &source,
                 .num_sge = 1,
                 .opcode = IBV_WR_SEND_WITH_IMM,
                 .imm_data = number,
                 .wr = {.ud = {handle, to, kQkey}}});
    sender.next_completion();
  }
  must(ibv_destroy_ah(handle));
}

// The receiver polls, but takes nothing for longer and longer. So the ring fills, and the sender
// goes back and forth between it and the stream.
TEST(DatagramBurst, KeepsItsOrderBetweenRingAndStream) {
  constexpr std::uint32_t kCount = 30'000;
  const DatagramQueues sender;
  const BurstReceiver receiver{kCount};
  for (std::uint32_t first = 0, burst = 1; first + burst <= kCount; first += burst, burst += 7) {
    send_numbered(sender, receiver.number(), first, first + burst, 8);
    for (std::uint32_t number = first; number < first + burst; ++number)
      ASSERT_EQ(receiver.next(), number);
  }
}

// Far more than a UDP socket's buffer holds.
TEST(DatagramBurst, FromAProcessThatIsThenKilledArrivesWhole) {
  constexpr std::uint32_t kCount = 3000;
  const BurstReceiver receiver{kCount};
  ForkedChild{[to = receiver.number()](auto say) {
    const DatagramQueues sender;
    send_numbered(sender, to, 0, kCount, 4000);
    say(0);
    pause();
  }}.hear();
  for (std::uint32_t number = 0; number < kCount; ++number) ASSERT_EQ(receiver.next(), number);
}

// More than the receiver's window, so the dead sender's kernel still holds the rest. It would drop
// that if the receiver wrote anything.
TEST(DatagramBurst, ArrivesWholeIfItsSenderDiesWhileItsReceiverIsStopped) {
  constexpr std::uint32_t kCount = 80;
  const ForkedChild receiving{[](auto say) {
    const BurstReceiver receiver{kCount};
    say(receiver.number());
    std::uint32_t in_order = 0;
    while (in_order < kCount && receiver.next() == in_order) {
      if (++in_order == 1) std::ignore = raise(SIGSTOP);
    }
    say(in_order);
  }};
  {
    const ForkedChild sending{[to = receiving.hear()](auto say) {
      const DatagramQueues sender;
      send_numbered(sender, to, 0, 1, 4000);
      std::ignore = raise(SIGSTOP);
      send_numbered(sender, to, 1, kCount, 4000);
      say(0);
      pause();
    }};
    receiving.wait_until(WSTOPPED);
    sending.wait_until(WSTOPPED);
    sending.send(SIGCONT);
    sending.hear();
  }
  receiving.send(SIGCONT);
  EXPECT_EQ(receiving.hear(), kCount);
}

TEST_F(Datagrams, NeedAGrhInTheirAddressHandle) {
  ibv_ah_attr address{.port_num = 1};
  EXPECT_EQ(ibv_create_ah(a.pd, &address), nullptr);
  EXPECT_EQ(errno, EINVAL);
}

TEST_F(Datagrams, ToAGroupReachEachMemberOnce) {
  const DatagramQueues c;
  ibv_ah_attr group = this_host();
  group.grh.dgid = gid_from("ff0e::1:2");
  ibv_ah_attr same_hash = group;
  same_hash.grh.dgid = gid_from("ff0e::2:1");
  for (const DatagramQueues* member : {&std::as_const(b), &c}) {
    must(ibv_attach_mcast(member->qp, &group.grh.dgid, 0));
    member->receive(1);
    member->receive(2);
  }
  a.send_to(0xFFFFFF, "other", same_hash);
  a.send_to(0xFFFFFF, "first", group);
  EXPECT_EQ(b.next_text(), "first");
  EXPECT_EQ(c.next_text(), "first");

  EXPECT_EQ(ibv_destroy_qp(b.qp), EBUSY);
  must(ibv_detach_mcast(b.qp, &group.grh.dgid, 0));
  EXPECT_EQ(ibv_detach_mcast(b.qp, &group.grh.dgid, 0), EINVAL);
  a.send_to(0xFFFFFF, "second", group);
  EXPECT_EQ(c.next_text(), "second");
  a.send_to(to(), "alone");
  EXPECT_EQ(b.next_text(), "alone");
  must(ibv_detach_mcast(c.qp, &group.grh.dgid, 0));
}

}  // namespace
}  // namespace iwarp::test
