// The events that librdmacm writes into its own channel. These need a release that does.
#include <cstring>

#include "tests/newer/look_up.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

constexpr int kAddrinfoResolved = 16;
constexpr int kUser = 18;

TEST(WrittenEvent, ComesBackWithItsStatusAndArgument) {
  const Channel channel;
  constexpr std::uint64_t kArgument = 0x0123456789ABCDEF;
  must(look_up<int(rdma_cm_id*, int, int, std::uint64_t)>("rdma_write_cm_event")(channel.id, kUser,
                                                                                 -7, kArgument));
  ASSERT_TRUE(channel.has_event());
  rdma_cm_event* event = nullptr;
  must(rdma_get_cm_event(channel.channel, &event));
  EXPECT_EQ(static_cast<int>(event->event), kUser);
  EXPECT_EQ(event->id, channel.id);
  EXPECT_EQ(event->status, -7);
  std::uint64_t argument = 0;
  std::memcpy(&argument, &event->param, sizeof argument);
  EXPECT_EQ(argument, kArgument);
  must(rdma_ack_cm_event(event));
}

TEST(WrittenEvent, EndsTheResolutionOfAName) {
  Channel channel;
  must(look_up<int(rdma_cm_id*, const char*, const char*, const rdma_addrinfo*)>(
      "rdma_resolve_addrinfo")(channel.id, "127.0.0.1", "7174", nullptr));
  EXPECT_EQ(static_cast<int>(channel.next_event().type), kAddrinfoResolved);
  rdma_addrinfo* found = nullptr;
  must(look_up<int(rdma_cm_id*, rdma_addrinfo**)>("rdma_query_addrinfo")(channel.id, &found));
  const sockaddr_in expected = loopback(7174);
  EXPECT_EQ(std::memcmp(found->ai_dst_addr, &expected, sizeof expected), 0);
  rdma_freeaddrinfo(found);
}

}  // namespace
}  // namespace iwarp::test
