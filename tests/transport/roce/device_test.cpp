// What roce0 says of itself, and where it listens.
#include <net/if.h>

#include <list>
#include <set>
#include <span>

#include "tests/support/forked_child.hpp"
#include "tests/transport/roce/rig.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(RoceDevice, HasInfinibandsTransportOnEthernet) {
  EXPECT_STREQ(ibv_get_device_name(the_context()->device), "roce0");
  EXPECT_EQ(the_context()->device->transport_type, IBV_TRANSPORT_IB);
  ibv_port_attr port{};
  must(ibv_query_port(the_context(), 1, &port));
  EXPECT_EQ(port.link_layer, IBV_LINK_LAYER_ETHERNET);
  EXPECT_EQ(port.lid, 0);
  EXPECT_EQ(port.flags & IBV_QPF_GRH_REQUIRED, IBV_QPF_GRH_REQUIRED);
}

TEST(RoceDevice, HasTheGidTableOfAnAdapter) {
  std::array<ibv_gid_entry, 16> entries{};
  const ssize_t count = ibv_query_gid_table(the_context(), entries.data(), entries.size(), 0);
  ASSERT_GT(count, 0);
  std::vector<std::string> rows;
  for (const ibv_gid_entry& entry : std::span{entries}.first(count)) {
    EXPECT_EQ(entry.ndev_ifindex, if_nametoindex("eth0"));
    rows.push_back(text_of(entry.gid) + (entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? " v2" : " v1"));
  }
  EXPECT_THAT(rows,
              ElementsAre("fe80::5efe:c000:209 v1", "fe80::5efe:c000:209 v2", "::ffff:192.0.2.9 v1",
                          "::ffff:192.0.2.9 v2", "2001:db8::9 v1", "2001:db8::9 v2"));
  EXPECT_EQ(
      ibv_query_gid_ex(the_context(), 1, static_cast<std::uint32_t>(count), entries.data(), 0),
      ENODATA);
  EXPECT_EQ(ibv_query_gid_table(the_context(), entries.data(), 2, 0), -EINVAL);
}

TEST(RoceDevice, GivesNumbersThatNoOtherProcessHas) {
  std::list<Queues> many(600);
  std::set<std::uint32_t> numbers;
  for (const Queues& queues : many) numbers.insert(queues.qp->qp_num);
  EXPECT_EQ(numbers.size(), many.size());
  const ForkedChild child{[](auto say) {
    say(Queues{}.qp->qp_num);
    pause();
  }};
  const std::uint32_t childs = child.hear();
  for (const std::uint32_t number : numbers) ASSERT_NE(number >> 8, childs >> 8);

  pair_up(many.front(), many.back());
  many.front().write("far", many.back().address(), many.back().mr->rkey);
  EXPECT_EQ(many.front().next_completion().status, IBV_WC_SUCCESS);
}

TEST(RoceDevice, RefusesXrcAndAddressesThatLeadNowhere) {
  const Queues queues;
  ibv_qp_init_attr wanted{.send_cq = queues.cq, .recv_cq = queues.cq, .qp_type = IBV_QPT_XRC_SEND};
  EXPECT_EQ(ibv_create_qp(queues.pd, &wanted), nullptr);
  EXPECT_EQ(errno, EOPNOTSUPP);

  Path path;
  path.address.grh.sgid_index = 20;
  EXPECT_EQ(bring_up(queues, 0x123456, path), EINVAL);
  path.address.grh = {.dgid = gid_from("fe80::1234"), .sgid_index = 3};
  EXPECT_EQ(bring_up(queues, 0x123456, path), ENETUNREACH);
}

TEST(RoceDevice, StoresAnAtomicWriteOnlyWhereItIsAligned) {
  const Queues a;
  const Queues b;
  pair_up(a, b);
  const auto write_at = [&](std::size_t offset) {
    a.post({.opcode = IBV_WR_ATOMIC_WRITE, .wr = {.rdma = {b.address(offset), b.mr->rkey}}},
           "12345678");
    return a.next_completion();
  };
  EXPECT_EQ(write_at(8).opcode, IBV_WC_ATOMIC_WRITE);
  EXPECT_EQ(b.text(8, 8), "12345678");
  EXPECT_EQ(write_at(17).status, IBV_WC_REM_INV_REQ_ERR);
}

// In a child, whose listeners are its own whatever other tests have done.
TEST(RoceDevice, ListensBeyondLoopbackOnlyOnceAPeerOnAnotherHostIsNamed) {
  const ForkedChild child{[](auto say) {
    const Queues a;
    const Queues b;
    const Queues c;
    const Queues not_yet_receiving{64, nullptr, the_context(), IBV_QPT_UD};
    pair_up(a, b);
    say(a.qp->qp_num >> 8);
    raise(SIGSTOP);
    Path path;
    path.address.grh.dgid = gid_from("::ffff:192.0.2.2");
    say(bring_up(c, 0x123456, path));
    pause();
  }};
  const std::string port = std::to_string(child.hear());
  const auto listeners = [&] { return run({{"ss", "-Hlntu", "sport", "=", ":" + port}}).out; };
  child.wait_until(WSTOPPED);
  const std::string before = listeners();
  EXPECT_THAT(before, HasSubstr("127.0.0.1:" + port));
  EXPECT_EQ(std::ranges::count(before, '\n'), 1) << before;
  child.send(SIGCONT);
  EXPECT_EQ(child.hear(), 0);
  EXPECT_THAT(listeners(), HasSubstr("192.0.2.9:" + port));
}

}  // namespace
}  // namespace iwarp::test
