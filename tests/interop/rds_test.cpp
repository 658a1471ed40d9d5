// RDS across hundreds of failures between two hosts, and with a node on Linux's siw.
#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>

#include "tests/interop/lab.hpp"
#include "tests/support/network_namespace.hpp"
#include "tests/tools/rds/commands.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;

constexpr std::chrono::minutes kRdsRunLimit{25};

// Now and then it picks a connection, and answers its packets with resets. Only the other host sees
// those: from then on this one hears nothing of that connection, not even the other's own resets.
constexpr const char* kOneSidedResets = R"(
  table inet cutter {
    counter cuts {}
    set cut { typeof tcp sport . tcp dport; flags dynamic, timeout; timeout 20s; }
    chain in {
      type filter hook input priority 0
      tcp flags & syn != 0 accept
      tcp sport . tcp dport @cut tcp flags & rst != 0 drop
      tcp sport . tcp dport @cut reject with tcp reset
      tcp flags & (fin | rst) == 0 numgen inc mod 600 == 599 \
        add @cut { tcp sport . tcp dport } counter name cuts reject with tcp reset
    }
  }
)";

class RdsBetweenHosts : public testing::Test {
 protected:
  RdsBetweenHosts() {
    hosts[0].join(hosts[1]);
    for (const NetworkNamespace& host : hosts) host.run({"nft", "-f", "-"}, kOneSidedResets);
  }

  // Each host draws its own faults. They come late enough for the largest message to get through.
  Command stress_on(std::size_t host, const Arguments& options) const {
    Arguments faults{"--trace", traces / std::to_string(host)};
    int seed = 10 * static_cast<int>(host);
    for (const std::string fault : {"reset after 700 messages", "close after 2000000 bytes",
                                    "bad-crc after 800 messages", "terminate after 900 messages"}) {
      faults =
          faults + Arguments{"--fault", fault + " probability 0.15 seed " + std::to_string(++seed)};
    }
    return {hosts[host].enter() + iwarp_run(faults) + rds(Arguments{"stress", "--json"} + options)};
  }

  int cuts_at(std::size_t host) const {
    const json listed = json::parse(hosts[host].run({"nft", "--json", "list", "counters"}));
    return listed.at("nftables").back().at("counter").at("packets");
  }

  std::array<NetworkNamespace, 2> hosts;
  TemporaryDirectory traces;
};

TEST_F(RdsBetweenHosts, MessagesOfMixedSizesCrossFaultsAndOneSidedResets) {
  const char* wanted = std::getenv("IWARP_TEST_RDS_MESSAGES");
  const std::string count = wanted != nullptr ? wanted : "60000";
  PassiveSide passive{stress_on(0, {"-r", "192.0.2.1"})};
  const Result active = run(
      stress_on(1, {"-s", "192.0.2.1", "-n", count, "-t", "2", "-q", "8-1M", "-a", "8-16K", "-v"}),
      kRdsRunLimit);
  ASSERT_EQ(verdict_of(active), flawless()) << active << passive.err();
  EXPECT_EQ(verdict_of(passive.wait()), flawless());
  const json report = json_of(active);
  EXPECT_EQ(report.at("received"), std::stoll(count));
  EXPECT_GE(report.at("reconnects"), 100);

  const json story =
      json_of(run({{iwarp_command(), "explain", "--json", traces.path()}}, kRdsRunLimit));
  std::map<std::string, int> causes;
  for (const json& connection : story.at("connections")) ++causes[connection.at("cause").dump()];
  int unnoticed = 0;  // by one node, until the other connected anew
  for (const json& node : story.at("rds")) {
    for (const json& failure : node.at("peers").at(0).at("failures")) {
      unnoticed += failure.at("cause") == "replaced" ? 1 : 0;
    }
  }
  EXPECT_GT(causes["\"injected_fault\""], 10);
  EXPECT_GT(causes["\"reset\""], 10);
  EXPECT_GT(cuts_at(0), 0);
  EXPECT_GT(cuts_at(1), 0);
  EXPECT_GT(unnoticed, 10);
  std::cout << report << "\nresets by nftables: " << cuts_at(0) + cuts_at(1)
            << "; breaks that one node did not notice: " << unnoticed << '\n';
  for (const auto& [cause, connections] : causes) std::cout << cause << ": " << connections << '\n';
}

TEST(RdsOnSiw, ANodeOnSiwAndOneOnOurDeviceTalkWhicheverInitiates) {
  const Lab lab{"default"};
  for (const bool siw_initiates : {true, false}) {
    SCOPED_TRACE(siw_initiates ? "siw initiates" : "we initiate");
    const auto on = [&](bool is_siw, const Arguments& words) {
      return is_siw ? lab.on_guest(rds(words + Arguments{"--hardware"}))
                    : lab.on_host(iwarp_run({"--strict", "--fault", "reset after 600 messages"}) +
                                  rds(words));
    };
    const std::string address = siw_initiates ? kIpv4.host : kIpv4.guest;
    PassiveSide passive{on(!siw_initiates, {"stress", "--json", "-r", address})};
    const Result ping = run(on(siw_initiates, {"ping", "-c", "2", "-i", "0", "-W", "60", address}));
    EXPECT_TRUE(ping.succeeded()) << ping;

    const Result active = run(
        on(siw_initiates, {"stress", "--json", "-s", address, "-n", "1000", "-q", "8-128K", "-v"}),
        5 * kPatience);
    ASSERT_EQ(verdict_of(active), flawless()) << active << passive.err();
    const Result served = passive.wait();
    EXPECT_EQ(verdict_of(served), flawless()) << served;
    EXPECT_EQ(json_of(active).at("received"), 1000);
    EXPECT_GE(json_of(active).at("reconnects"), 1);
    EXPECT_EQ(json_of(siw_initiates ? active : served).at("device"), "siw0");
    EXPECT_EQ(json_of(siw_initiates ? served : active).at("device"), "iwarp0");
    std::cout << active.out;
  }
}

}  // namespace
}  // namespace iwarp::test
