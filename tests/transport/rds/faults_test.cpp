// Programs under `iwarp run --strict`: injected faults, what the trace says of them, and the
// example.
#include <csignal>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"
#include "tests/transport/rds/nodes.hpp"

namespace iwarp::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Traffic {
  Arguments faults;
  bool is_traced = true;
  int messages = 1000;
  int depth = 64;
  int max_peers = 4;
  int peer_timeout_ms = 10'000;
};

struct Aftermath {
  std::map<std::string, std::uint64_t> counters;
  std::string events;  // of iwarp_rds
};

// The program fails unless every message arrives once and in order.
Aftermath run_traffic(const Traffic& traffic) {
  const TemporaryDirectory directory;
  Arguments arguments{iwarp_command(), "run", "--strict"};
  if (traffic.is_traced) arguments = arguments + Arguments{"--trace", directory / "trace"};
  for (const std::string& fault : traffic.faults)
    arguments = arguments + Arguments{"--fault", fault};
  arguments = arguments + Arguments{"--", build_directory() / "tests/bin/rds_traffic"};
  for (const int number :
       {traffic.messages, traffic.depth, traffic.max_peers, traffic.peer_timeout_ms}) {
    arguments.push_back(std::to_string(number));
  }
  const Result result =
      run({arguments}, 3 * kPatience);  // TSan makes the longest take half a minute
  EXPECT_TRUE(result.succeeded()) << result;

  Aftermath aftermath;
  std::istringstream counters{result.out};
  for (std::string name; counters >> name;) counters >> aftermath.counters[name];
  if (!traffic.is_traced) return aftermath;
  std::istringstream events{run({{"babeltrace2", directory / "trace"}}).out};
  for (std::string line; std::getline(events, line);) {
    if (line.find("iwarp_rds:") != std::string::npos) aftermath.events += line + '\n';
  }
  return aftermath;
}

TEST(RdsFaults, NoneWithTheSmallestRingsAndTheEndIsSilent) {
  Aftermath after = run_traffic({.depth = 8});
  EXPECT_EQ(after.counters["recv_delivered"], 2000);
  EXPECT_GT(after.counters["ib_tx_throttle"], 0);
  EXPECT_THAT(after.events,
              ContainsRegex("iwarp_rds:up: [^\n]* local = \"127.0.0.1:[1-9][0-9]*\", remote = "
                            "\"127.0.0.1:[0-9]+\", local_node = \"127.0.0.1:[0-9]+\", peer_node = "
                            "\"127.0.0.1:[0-9]+\", role = \"initiator\", reconnects = 0"));
  EXPECT_THAT(after.events, HasSubstr(R"(state = "up", kind = "orderly", cause = "peer_closed")"));
  EXPECT_THAT(after.events, HasSubstr(R"(state = "up", kind = "orderly", cause = "closed")"));
  EXPECT_THAT(after.events, Not(HasSubstr("completion_error")));
  EXPECT_THAT(after.events, Not(HasSubstr("clamp")));
}

TEST(RdsFaults, AHundredFailuresOfEveryKindLoseNothing) {
  Aftermath after = run_traffic(
      {.faults = {"reset after 300 messages probability 0.3 seed 1",
                  "close after 310 messages probability 0.3 seed 2",
                  "bad-crc after 320 messages probability 0.3 seed 3",
                  "terminate after 330 messages", "reset on ACCEPTING probability 0.1 seed 4",
                  "reject on MPAREQ_RCVD probability 0.1 seed 5",
                  "reset on OFFLOADED probability 0.1 seed 6"},
       .is_traced = false,
       .messages = 15'000});
  EXPECT_EQ(after.counters["recv_delivered"], 30'000);
  EXPECT_GE(after.counters["conn_reset"], 200) << "both ends count each";
  EXPECT_GT(after.counters["send_retransmitted"], 0);
  EXPECT_EQ(after.counters["conn_peer_restarted"], 0);
}

TEST(RdsFaults, EveryCallMayFail) {
  // Which call fails. The first ids are librdmacm's own and the listeners'.
  const std::map<std::string, int> calls{{"rdma_create_id", 5},
                                         {"rdma_resolve_addr", 2},
                                         {"rdma_resolve_route", 2},
                                         {"rdma_connect", 2},
                                         {"rdma_accept", 2},
                                         {"ibv_alloc_pd", 2},
                                         {"ibv_create_comp_channel", 2},
                                         {"ibv_create_cq", 2},
                                         {"ibv_reg_mr", 2},
                                         {"ibv_post_recv", 2},
                                         {"ibv_post_send", 2}};
  // These do not always end a connection, or do so under another call's name.
  Traffic traffic{.faults = {"fail ibv_create_qp call 2", "fail ibv_poll_cq call 100",
                             "fail ibv_req_notify_cq call 9", "reset after 500 messages"}};
  for (const auto& [call, which] : calls) {
    traffic.faults.push_back("fail " + call + " with EIO call " + std::to_string(which));
  }
  const Aftermath after = run_traffic(traffic);
  for (const auto& [call, which] : calls) {
    EXPECT_THAT(after.events, HasSubstr(R"(kind = "call", cause = ")" + call + R"(", number = 5)"));
  }
}

TEST(RdsFaults, AResetIsTracedByNumberAndName) {
  const Aftermath after = run_traffic({.faults = {"reset after 1000 messages"}});
  EXPECT_THAT(after.events, HasSubstr(R"(event = "RDMA_CM_EVENT_DISCONNECTED", number = 10)"));
  EXPECT_THAT(after.events, HasSubstr(R"(status = "IBV_WC_WR_FLUSH_ERR", number = 5)"));
  EXPECT_THAT(after.events,
              HasSubstr(R"(kind = "cm_event", cause = "RDMA_CM_EVENT_DISCONNECTED")"));
  EXPECT_THAT(after.events, HasSubstr("failures = 1, delay_us = 0"));
  EXPECT_THAT(after.events, HasSubstr("reconnects = 1"));
}

TEST(RdsFaults, SilenceEndsInATimeOut) {
  Aftermath after = run_traffic(
      {.faults = {"silence after 2000 messages"}, .is_traced = false, .peer_timeout_ms = 500});
  EXPECT_GE(after.counters["conn_timed_out"], 1);
}

TEST(RdsFaults, APortGoesDownAndComesBack) {
  const Aftermath after = run_traffic({.faults = {"port-down after 2000 messages for 300ms"}});
  EXPECT_THAT(after.events, ContainsRegex("\"IBV_EVENT_PORT_ERR\", number = 10.*"
                                          "RDMA_CM_EVENT_ADDR_ERROR.*IBV_EVENT_PORT_ACTIVE"));
}

TEST(RdsFaults, TheDeviceIsRemovedAndReturns) {
  const Aftermath after = run_traffic({.faults = {"remove after 2000 messages for 300ms"}});
  EXPECT_THAT(after.events, HasSubstr(R"("RDMA_CM_EVENT_DEVICE_REMOVAL", number = 11)"));
  EXPECT_THAT(after.events, ContainsRegex("\"iwarp0\", change = \"closed\".*change = \"failed\".*"
                                          "\"iwarp0\", change = \"opened\""));
}

TEST(RdsFaults, TunablesAreClampedToTheDevice) {
  const Aftermath after = run_traffic({.messages = 10, .max_peers = 1'000'000});
  EXPECT_THAT(after.events, HasSubstr(R"(device = "iwarp0", tunable = "max_peers", )"
                                      "wanted = 1000000, granted = 32768"));
}

TEST(RdsExample, AnswersInCapitalsBeforeAndAfterItIsKilled) {
  const Arguments example{iwarp_command(), "run", "--strict", "--", test::example("datagrams")};
  const Address address = on_loopback(free_port());
  Process server{{example + Arguments{address.to_string()}}};
  ASSERT_TRUE(wait_until([&] { return server.out().ends_with('\n') || !server.running(); }));
  const Result client =
      run({example + Arguments{"127.0.0.1:0", address.to_string(), "hello", "", "rds"}});
  EXPECT_TRUE(client.succeeded()) << client;
  EXPECT_EQ(client.out, "HELLO\n\nRDS\n");
  EXPECT_EQ(counter(rds::fetch_snapshot(address, kPatience), "recv_delivered"), 3);

  rds::Node node{on_loopback()};
  rds::Socket socket = node.bind();
  ASSERT_EQ(send_text(socket, {address, 4000}, "first life"), kNoError);
  EXPECT_EQ(receive_text(socket), "FIRST LIFE");
  kill(-server.pid(), SIGKILL);
  server.wait();
  ASSERT_TRUE(reaches(node, "conn_reset", 1));

  const Process reborn{{example + Arguments{address.to_string()}}};
  ASSERT_TRUE(wait_until([&] { return reborn.out().ends_with('\n') || !reborn.running(); }));
  ASSERT_EQ(send_text(socket, {address, 4000}, "second life"), kNoError);
  EXPECT_EQ(receive_text(socket), "SECOND LIFE");
  EXPECT_EQ(counter(node, "conn_peer_restarted"), 1);
}

}  // namespace
}  // namespace iwarp::test
