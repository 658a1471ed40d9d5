// What iwarp explain makes of the traces of real RDS nodes.
#include <csignal>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/rds/commands.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;

class ExplainRds : public testing::Test {
 protected:
  Result explain(const Arguments& options = {}) const {
    return run_iwarp(Arguments{"explain", trace.path()} + options);
  }
  json explained(const Arguments& options = {}) const {
    return json_of(explain(options + Arguments{"--json"}));
  }

  TemporaryDirectory trace;
  std::uint16_t port = free_port();
  std::string address = loopback_node(port);
};

TEST_F(ExplainRds, TiesEachReconnectToTheConnectionThatFailed) {
  PassiveSide passive{address};
  const Result stress =
      run({iwarp_run({"--trace", trace.path(), "--fault", "reset after 300 messages connection 1",
                      "--fault", "reset after 300 messages connection 2", "--fault",
                      "terminate after 300 messages connection 3"}) +
           rds({"stress", "-s", address, "-n", "3000", "--json"})});
  ASSERT_EQ(verdict_of(stress), flawless()) << stress;

  const json report = explained();
  const json& peer = report.at("rds").at(0).at("peers").at(0);
  EXPECT_EQ(peer.at("peer"), address);
  EXPECT_EQ(peer.at("reconnects"), json_of(stress).at("reconnects"));
  EXPECT_EQ(peer.at("state"), "closed");
  std::vector<int> broken;
  for (const json& failure : peer.at("failures")) {
    if (failure.at("state") != "up") continue;
    broken.push_back(failure.at("connection"));
    EXPECT_EQ(report.at("connections").at(broken.back() - 1).at("cause"), "injected_fault");
    EXPECT_GT(failure.at("outage_us"), 0);
  }
  EXPECT_THAT(broken, testing::SizeIs(peer.at("reconnects").get<std::size_t>()));
  EXPECT_THAT(broken, testing::Contains(1));

  const std::string text = explain().out;
  EXPECT_THAT(text,
              ContainsRegex("RDS node [^\n]* iwarp-rds[^\n]*, peer " + address + ": . reconnect"));
  EXPECT_THAT(text,
              ContainsRegex("1 break, reconnected in [^\n]*The fault 'reset after 300 messages "
                            "connection 1' was injected[^\n]* See #1\\.\n"));
  EXPECT_THAT(explained({"--address", "192.0.2.9"}).at("rds"), IsEmpty());
  EXPECT_EQ(explained({"--connection", "1"}).at("rds"), report.at("rds"));
}

TEST_F(ExplainRds, ALostRaceIsNoFailure) {
  const Result stress = run({iwarp_run({"--fault", "delay 300ms on MPAREQ_SENT"}) +
                             rds({"stress", "--self", "-n", "100", "--trace", trace.path()})});
  ASSERT_TRUE(stress.succeeded()) << stress;

  const Result text = explain();
  EXPECT_TRUE(text.succeeded()) << text;
  EXPECT_THAT(text.out, HasSubstr("1 attempt gave way to the peer's own, which is no failure"));
  EXPECT_THAT(text.out, testing::Not(HasSubstr("failed")));
  const json report = explained();
  std::vector<std::string> causes;
  for (const json& connection : report.at("connections")) causes.push_back(connection.at("cause"));
  EXPECT_THAT(causes, testing::UnorderedElementsAre("rds_connect_race", "closed"));
  ASSERT_EQ(report.at("rds").size(), 2);
  for (const json& node : report.at("rds")) {
    EXPECT_EQ(node.at("peers").at(0).at("reconnects"), 0);
    EXPECT_THAT(node.at("peers").at(0).at("failures"), IsEmpty());
  }
}

TEST_F(ExplainRds, SaysThatAPeerRestartedAndWhatIsInDoubt) {
  std::optional<PassiveSide> node{std::in_place, address};
  const std::string pinger = loopback_node(free_port());
  Process ping{
      {rds({"ping", "-I", pinger, "-i", "10ms", "-W", "60", "--trace", trace.path(), address})}};
  ASSERT_TRUE(wait_until([&] { return !ping.out().empty(); })) << ping.err();
  node->send(SIGSTOP);
  ASSERT_TRUE(wait_until([&] {
    const json info = json_of(run({rds({"info", "--json", "-t", pinger})}));
    return info.at("nodes").at(0).at("retransmit_queue").size() >= 2;
  }));
  node->send(SIGKILL);
  node->wait();
  node.emplace(address);
  ASSERT_TRUE(wait_until([&] {
    return testing::Value(ping.out(), ContainsRegex("restarted\n.*usec"));
  })) << ping.out();
  ping.send(SIGINT);
  const Result pinged = ping.wait();
  EXPECT_EQ(pinged.exit_code, 1);

  const json peer = explained().at("rds").at(0).at("peers").at(0);
  EXPECT_EQ(peer.at("restarts"), 1);
  EXPECT_EQ(peer.at("in_doubt"), std::ranges::count_if(lines_of(pinged.out), [](const auto& line) {
              return line.ends_with("ERROR: the node restarted");
            }));
  EXPECT_THAT(explain().out, ContainsRegex("1 restart of the peer left [1-8] messages? in doubt"));
}

TEST_F(ExplainRds, SaysHowManyMessagesAClosingNodeGaveUp) {
  const Result left =
      run({iwarp_run({"--trace", trace.path()}) +
           Arguments{build_directory() / "tests/bin/rds_leaver", address, "5", "100", "exit"}});
  ASSERT_TRUE(left.succeeded()) << left;

  EXPECT_EQ(explained().at("rds").at(0).at("peers").at(0).at("abandoned"), 5);
  EXPECT_THAT(explain().out, HasSubstr("It gave up 5 messages that the peer had not"));
}

TEST_F(ExplainRds, NamesBadInputAndClampedTunables) {
  Process node{
      {iwarp_run({"--trace", trace.path()}) +
       Arguments{build_directory() / "tests/bin/rds_meddler", address, address, "nothing"}}};
  ASSERT_TRUE(wait_until_listening(port)) << node.err();
  const Result stranger = run(
      {iwarp_run({}) + Arguments{"rdma_client", "-s", "127.0.0.1", "-p", std::to_string(port)}});
  EXPECT_FALSE(stranger.succeeded());
  const Result garbler =
      run({{build_directory() / "tests/bin/rds_garbler", address, loopback_node(free_port())}});
  ASSERT_TRUE(garbler.succeeded()) << garbler;
  node.send(SIGTERM);
  node.wait();

  const TemporaryDirectory output;
  const std::string text = explain({"--html", output / "page.html"}).out;
  for (const char* words :
       {"It lowered max_peers from 4294967295 to ", "It rejected a request as not of this version",
        "bad input from the peer (bad checksum)"}) {
    EXPECT_THAT(text, HasSubstr(words));
    EXPECT_THAT(read_file(output / "page.html"), HasSubstr(words));
  }
  EXPECT_THAT(explain({"--connection", "2"}).out,
              HasSubstr("Note: The RDS node " + address + " dropped it: bad input"));
}

TEST_F(ExplainRds, SaysWhyAttemptsFail) {
  run({iwarp_run({"--strict"}) +
       rds({"ping", "-c", "1", "-W", "1", "--trace", trace.path(), address})});
  const Result result = explain();
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, ContainsRegex("failed attempts?: [^\n]*nothing listened on " + address));
}

}  // namespace
}  // namespace iwarp::test
