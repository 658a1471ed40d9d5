// Connections that name no queue pair that exists, as newer releases of cmtime make them.
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

class MadeUpNumber : public testing::Test {
 protected:
  Channel client;
  Channel server;
  rdma_conn_param made_up{.private_data = "hi", .private_data_len = 2, .qp_num = 0xABCDEF};
};

TEST_F(MadeUpNumber, ConnectsAndDisconnects) {
  client.resolve(server.listen());
  must(rdma_connect(client.id, &made_up));
  const Event request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  EXPECT_EQ(request.private_data, "hi");
  must(rdma_accept(request.id, &made_up));
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE).private_data, "hi");
  must(rdma_establish(client.id));
  server.expect(RDMA_CM_EVENT_ESTABLISHED);
  must(rdma_disconnect(client.id));
  client.expect(RDMA_CM_EVENT_DISCONNECTED);
  server.expect(RDMA_CM_EVENT_DISCONNECTED);
}

TEST_F(MadeUpNumber, IsNotAssumedForAProgramThatNamesNone) {
  client.resolve(server.listen());
  made_up.qp_num = 0;
  EXPECT_EQ(rdma_connect(client.id, &made_up), -1);
  EXPECT_EQ(errno, EINVAL);
}

[[noreturn]] void exit_with_the_error_of_a_strict_connect() {
  setenv("IWARP_STRICT", "1", 1);
  Channel channel;
  channel.resolve(1);
  rdma_conn_param made_up{.qp_num = 0xABCDEF};
  _exit(rdma_connect(channel.id, &made_up) == 0 ? 0 : errno);
}

TEST(MadeUpNumberDeathTest, IsRefusedInStrictMode) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which reads the variable
  EXPECT_EXIT(exit_with_the_error_of_a_strict_connect(), testing::ExitedWithCode(EINVAL), "");
}

}  // namespace
}  // namespace iwarp::test
