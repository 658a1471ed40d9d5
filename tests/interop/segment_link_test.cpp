// The segment link against Linux's siw, under tshark's eyes, and on a link that loses packets.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"
#include "tests/support/network_namespace.hpp"
#include "tests/support/ports.hpp"
#include "tests/transport/link/transitions.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::IsEmpty;

Arguments with_segments(const std::filesystem::path& trace, const Arguments& options = {}) {
  return Arguments{iwarp_command(), "run", "--handshake", "segment", "--trace", trace} + options +
         Arguments{"--"};
}

Arguments rping(const std::string& role, const std::string& address, std::uint16_t port) {
  return {"rping", role, "-a", address, "-p", std::to_string(port), "-C", "3", "-S", "60000", "-V"};
}

json connections_in(const Arguments& traces) {
  return json::parse(run({Arguments{iwarp_command(), "explain", "--json"} + traces}).out)
      .at("connections");
}

TEST(SegmentLinkOnSiw, RpingWorksInBothRolesAndFamiliesAndNothingIsInferred) {
  const Lab lab{"default"};
  std::uint16_t port = kRpingPort;
  for (const Link& link : {kIpv4, kIpv6}) {
    for (const bool we_serve : {false, true}) {
      const std::string address = we_serve ? link.host : link.guest;
      SCOPED_TRACE("the server is " + address);
      const TemporaryDirectory trace;
      const auto on = [&](bool is_ours, const Arguments& program) {
        return is_ours ? lab.on_host(with_segments(trace.path()) + program) : lab.on_guest(program);
      };
      Process server{on(we_serve, rping("-s", address, ++port))};
      ASSERT_TRUE(we_serve ? lab.wait_until_host_listens(port)
                           : lab.wait_until_guest_listens(port));
      const Result client = run(on(!we_serve, rping("-c", address, port)));
      ASSERT_TRUE(we_serve ? succeeded_on_guest(client) : client.succeeded())
          << client << server.err();
      const Result served = server.wait();
      ASSERT_TRUE(we_serve ? served.succeeded() : succeeded_on_guest(served)) << served;

      const json connections = connections_in({trace.path()});
      ASSERT_EQ(connections.size(), 1);
      EXPECT_EQ(connections[0].at("outcome"), "closed");
      EXPECT_EQ(connections[0].at("messages").at("send"), 12);
      const Transitions transitions{trace.path()};
      EXPECT_THAT(transitions.states_entered(), testing::Contains("OFFLOADED"));
      EXPECT_THAT(transitions.inferred_in_handshakes(), IsEmpty());
    }
  }
}

class SegmentLinkBetweenHosts : public testing::Test {
 protected:
  SegmentLinkBetweenHosts() { servers.join(clients); }

  NetworkNamespace servers;
  NetworkNamespace clients;
  TemporaryDirectory scratch;
};

TEST_F(SegmentLinkBetweenHosts, TsharkFindsNothingWrongWithTheHandshake) {
  const std::string capture = scratch / "capture.pcap";
  Process tcpdump{
      {servers.enter() + Arguments{"tcpdump", "-Z", "root", "-i", "eth0", "-U", "--immediate-mode",
                                   "-s", "2048", "-B", "8192", "-w", capture, "tcp"}}};
  ASSERT_TRUE(wait_until([&] { return tcpdump.err().find("listening on") != std::string::npos; }));
  const Arguments patient{"--timeout-ms", "60000"};
  for (const std::string address : {kIpv4.host, kIpv6.host}) {
    const TemporaryDirectory traces;
    Process server{{servers.enter() + with_segments(traces / "server", patient) +
                    rping("-s", address, kRpingPort)}};
    ASSERT_TRUE(wait_until_listening(kRpingPort, servers.pid()));
    clients.run(with_segments(traces / "client", patient) + rping("-c", address, kRpingPort));
    ASSERT_TRUE(server.wait().succeeded());
  }
  const auto packets = [&](const std::string& filter) {
    return run({{"tshark", "-r", capture, "-o", "tcp.check_checksum:TRUE", "-o",
                 "tcp.try_heuristic_first:TRUE", "-Y", filter}})
        .out;
  };
  const auto count = [&](const std::string& filter) {
    return std::ranges::count(packets(filter), '\n');
  };
  ASSERT_TRUE(wait_until([&] { return count("tcp.flags.fin == 1") >= 4; }));

  // Two connections, of a SYN, a SYN-ACK, a request and a reply.
  EXPECT_EQ(
      count("tcp.checksum.status == 1 && (iwarp_mpa.req || iwarp_mpa.rep || "
            "(tcp.flags.syn == 1 && tcp.options.wscale.shift == 8 && tcp.options.sack_perm && "
            "tcp.options.timestamp.tsval && ((ip && tcp.options.mss_val == 1460) || "
            "(ipv6 && tcp.options.mss_val == 1440))))"),
      8);
  // After the 24 bytes of an MPA frame TCP is the kernel's, which repeats a segment whose ACK is
  // late. Its first ones must still follow on from ours.
  EXPECT_EQ(packets("tcp.flags.reset == 1 || tcp.analysis.ack_lost_segment || "
                    "(tcp.seq <= 24 && tcp.analysis.retransmission) || "
                    "(tcp.seq < 100 && (tcp.analysis.lost_segment || _ws.malformed))"),
            "");
}

TEST_F(SegmentLinkBetweenHosts,
       EachOf200ConnectionsEndsWellOrForAReasonWhenAFifthOfPacketsAreLost) {
  constexpr int kConnections = 200;
  for (const NetworkNamespace* host : {&servers, &clients}) {
    host->run({"nft", "-f", "-"}, R"(
      table inet lossy {
        chain in {
          type filter hook prerouting priority 0
          iifname eth0 meta l4proto tcp numgen random mod 100 < 20 counter drop
        }
      }
    )");
  }
  const Arguments crowd{build_directory() / "tests/bin/crowd"};
  const Arguments brief{"--timeout-ms", "500"};
  const std::string address = std::string{kIpv4.host} + ":" + std::to_string(kRpingPort);
  Process server{{servers.enter() + with_segments(scratch / "server", brief) + crowd +
                  Arguments{"listen", address, scratch / "stop"}}};
  ASSERT_TRUE(wait_until_listening(kRpingPort, servers.pid())) << server.err();
  const int established =
      std::stoi(clients.run(with_segments(scratch / "client", brief) + crowd +
                            Arguments{"connect", address, std::to_string(kConnections)}));
  write_file(scratch / "stop", "");
  const Result served = server.wait();
  EXPECT_TRUE(served.succeeded()) << served;

  // Without retransmission, 41% would get their four segments through.
  EXPECT_GT(established, kConnections * 2 / 3);
  EXPECT_THAT(servers.run({"nft", "list", "ruleset"}),
              testing::ContainsRegex("packets [1-9][0-9]+ "));
  std::map<std::string, int> outcomes;
  int offloaded = 0;
  const json connections = connections_in({scratch / "client"});
  EXPECT_EQ(connections.size(), kConnections);
  for (const json& connection : connections) {
    const json& states = connection.at("states").at("initiator");
    const bool was_established = std::ranges::count(states, json("OFFLOADED")) != 0;
    offloaded += was_established ? 1 : 0;
    if (!was_established) {
      EXPECT_NE(connection.at("outcome"), "closed") << connection;
    }
  }
  EXPECT_EQ(offloaded, established);
  // A reset is the other end's timeout, where that end's own account is missing or comes later.
  for (const json& connection : connections_in({scratch / "client", scratch / "server"})) {
    EXPECT_THAT(connection.at("outcome").get<std::string>(),
                testing::AnyOf("closed", "timed_out", "reset"))
        << connection;
    ++outcomes[connection.at("outcome")];
  }
  std::cout << established << " established; outcomes " << json(outcomes) << '\n';
  for (const char* side : {"client", "server"}) {
    EXPECT_THAT(Transitions{scratch / side}.unreleased_nodes, IsEmpty()) << side;
  }
}

}  // namespace
}  // namespace iwarp::test
