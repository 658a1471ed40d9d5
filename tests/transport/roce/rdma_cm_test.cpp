// rdma_cm on roce0, which behaves as InfiniBand's does.
#include <arpa/inet.h>

#include <csignal>
#include <cstring>

#include "tests/support/forked_child.hpp"
#include "tests/transport/roce/rig.hpp"

namespace iwarp::test {
namespace {

void follow(rdma_cm_id* id, const Queues& queues) {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    ibv_qp_attr attributes{.qp_state = state};
    int mask = 0;
    must(rdma_init_qp_attr(id, &attributes, &mask));
    must(ibv_modify_qp(queues.qp, &attributes, mask));
  }
}

int bind_to(const Channel& channel, sockaddr_in address) {
  return rdma_bind_addr(channel.id, reinterpret_cast<sockaddr*>(&address)) == 0 ? 0 : errno;
}

class RoceCm : public testing::Test {
 protected:
  // Up to the reply.
  rdma_cm_id* call() {
    client.connect(server.listen(), a, {.private_data = "hello", .private_data_len = 5});
    request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
    follow(request.id, b);
    accept(request.id, b);
    client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
    return request.id;
  }

  Queues a;
  Queues b;
  Channel server;
  Channel client;
  Event request{};
};

TEST_F(RoceCm, ConnectsQueuePairsByTheirAttributesAndLeavesThemAloneAtTheEnd) {
  call();
  EXPECT_EQ(request.private_data, "hello" + std::string(51, '\0'));
  follow(client.id, a);
  b.receive(1);
  a.send("before the RTU");
  EXPECT_EQ(b.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_FALSE(server.has_event());
  must(rdma_establish(client.id));
  server.expect(RDMA_CM_EVENT_ESTABLISHED);

  must(rdma_disconnect(client.id));
  for (Channel* side : {&client, &server}) {
    EXPECT_EQ(side->next_event().type, RDMA_CM_EVENT_DISCONNECTED);
    EXPECT_EQ(side->next_event().type, RDMA_CM_EVENT_TIMEWAIT_EXIT);
  }
  EXPECT_EQ(state_of(b), IBV_QPS_RTS);
}

TEST_F(RoceCm, LetsTheInitiatorRejectTheReply) {
  call();
  must(rdma_reject(client.id, nullptr, 0));
  EXPECT_EQ(server.expect(RDMA_CM_EVENT_REJECTED).status, 28);
}

TEST_F(RoceCm, TellsARejectFromAPortWithNoListener) {
  client.connect(server.listen(), a);
  must(rdma_reject(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, "no", 2));
  const Event rejected = client.expect(RDMA_CM_EVENT_REJECTED);
  EXPECT_EQ(rejected.status, 28);
  EXPECT_EQ(rejected.private_data, "no" + std::string(146, '\0'));

  const Channel only_bound;
  must(bind_to(only_bound, loopback(7001)));
  for (const std::uint16_t port : std::to_array<std::uint16_t>({7001, 7002})) {
    Channel other;
    other.connect(port, a);
    EXPECT_EQ(other.expect(RDMA_CM_EVENT_REJECTED).status, 8);
  }
}

TEST_F(RoceCm, HasPortsOfItsOwn) {
  const sockaddr_in address = loopback(7003);
  const Descriptor tcp{socket(AF_INET, SOCK_STREAM, 0)};
  must(bind(tcp.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
  must(listen(tcp.get(), 1));
  EXPECT_EQ(bind_to(server, address), 0);
  must(rdma_listen(server.id, 1));
  EXPECT_EQ(bind_to(Channel{RDMA_PS_UDP}, address), 0);
  EXPECT_EQ(bind_to(Channel{}, address), EADDRINUSE);

  must(bind_to(client, loopback(7004)));
  client.connect(7003, a);
  rdma_cm_id* asked = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id;
  EXPECT_EQ(ntohs(rdma_get_src_port(asked)), 7003);
  EXPECT_EQ(ntohs(rdma_get_dst_port(asked)), 7004);
}

TEST_F(RoceCm, GivesARouteItsGidsAndMtu) {
  client.resolve(7005);
  ASSERT_EQ(client.id->route.num_paths, 1);
  EXPECT_EQ(text_of(client.id->route.path_rec->dgid), "::ffff:192.0.2.9");
  EXPECT_EQ(client.id->route.path_rec->mtu, IBV_MTU_4096);
}

// Its parameter is the signal that the stopped peer gets.
class RoceDisconnect : public testing::TestWithParam<int> {};

TEST_P(RoceDisconnect, IsReportedOnlyOnceThePeerHasHeardOrGone) {
  const ForkedChild peer{[](auto say) {
    const Queues queues;
    Channel server;
    say(server.listen());
    accept(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, queues);
    server.expect(RDMA_CM_EVENT_ESTABLISHED);
    raise(SIGSTOP);
    pause();
  }};
  const Queues queues;
  Channel client;
  client.connect(static_cast<std::uint16_t>(peer.hear()), queues);
  client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
  must(rdma_establish(client.id));
  peer.wait_until(WSTOPPED);

  must(rdma_disconnect(client.id));
  EXPECT_FALSE(client.has_event());
  peer.send(GetParam());
  EXPECT_EQ(client.next_event().type, RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(client.next_event().type, RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

INSTANTIATE_TEST_SUITE_P(, RoceDisconnect, testing::Values(SIGCONT, SIGKILL),
                         [](const auto& signal) { return sigabbrev_np(signal.param); });

TEST(RoceDatagramIds, LearnWhereToSend) {
  const DatagramQueues a{RDMA_UDP_QKEY};
  const DatagramQueues b{RDMA_UDP_QKEY};
  Channel server{RDMA_PS_UDP};
  Channel client{RDMA_PS_UDP};
  client.connect(server.listen(), a);
  accept(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, b);
  const rdma_ud_param peer = client.expect(RDMA_CM_EVENT_ESTABLISHED).datagram;
  b.receive(1);
  a.send_to(peer.qp_num, "resolved", peer.ah_attr, peer.qkey);
  EXPECT_EQ(b.next_text(), "resolved");

  Channel other{RDMA_PS_UDP};
  other.connect(7006, a);
  EXPECT_EQ(other.next_event().type, RDMA_CM_EVENT_UNREACHABLE);
}

TEST(RoceDatagramIds, JoinAndLeaveAGroup) {
  const DatagramQueues a{RDMA_UDP_QKEY};
  const DatagramQueues b{RDMA_UDP_QKEY};
  Channel member{RDMA_PS_UDP};
  must(bind_to(member, {.sin_family = AF_INET, .sin_addr = {inet_addr("192.0.2.9")}}));
  sockaddr_in group{.sin_family = AF_INET, .sin_addr = {inet_addr("239.1.2.3")}};
  must(rdma_join_multicast(member.id, reinterpret_cast<sockaddr*>(&group), nullptr));
  const rdma_ud_param joined = member.expect(RDMA_CM_EVENT_MULTICAST_JOIN).datagram;
  must(ibv_attach_mcast(b.qp, &joined.ah_attr.grh.dgid, 0));
  b.receive(1);
  a.send_to(joined.qp_num, "to all", joined.ah_attr, joined.qkey);
  EXPECT_EQ(b.next_text(), "to all");
  must(ibv_detach_mcast(b.qp, &joined.ah_attr.grh.dgid, 0));
  EXPECT_EQ(rdma_leave_multicast(member.id, reinterpret_cast<sockaddr*>(&group)), 0);
}

}  // namespace
}  // namespace iwarp::test
