// iwarp rds ping and info.
#include <csignal>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/rds/commands.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

class RdsPing : public testing::Test {
 protected:
  std::uint16_t port = free_port();
  std::string address = loopback_node(port);
};
using RdsInfo = RdsPing;

TEST_F(RdsPing, PrintsALineForEachAnswerAlsoWhenStrict) {
  const Arguments strict = iwarp_run({"--strict"});
  const PassiveSide node{Command{strict + rds({"stress", "-r", address})}};
  const Result result = run({strict + rds({"ping", "-c", "20", "-i", "0", "-W", "60",
                                           "localhost:" + std::to_string(port)})});
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, testing::MatchesRegex("( +[0-9]+: [0-9]+ usec\n){20}"));
  EXPECT_THAT(result.out, HasSubstr("\n  20: "));
  EXPECT_EQ(result.err, "");
}

TEST_F(RdsPing, GoesOnUntilItIsInterrupted) {
  const PassiveSide node{address};
  Process ping{{rds({"ping", "-i", "5msec", "-W", "60", address})}};
  ASSERT_TRUE(wait_until([&] { return lines_of(ping.out()).size() > 10; })) << ping.err();
  ping.send(SIGINT);
  EXPECT_TRUE(ping.wait().succeeded());
}

TEST_F(RdsPing, FailsWhereNoNodeAnswers) {
  const Result result = run({rds({"ping", "-c", "2", "-i", "0", "-W", "50ms", address})});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.out, "   1: ERROR: no answer in time\n   2: ERROR: no answer in time\n");
  EXPECT_THAT(result.err, HasSubstr("answered 0 of 2 pings"));
}

TEST_F(RdsInfo, ShowsTheTablesOfARunningNode) {
  const PassiveSide node{address};
  const std::string pinger = loopback_node(free_port());
  const Process ping{{rds({"ping", "-I", pinger, "-i", "1000", "-W", "60", address})}};
  ASSERT_TRUE(wait_until([&] { return !ping.out().empty(); })) << ping.err();

  const Result all = run({rds({"info", address})});
  EXPECT_TRUE(all.succeeded()) << all;
  EXPECT_THAT(all.out, testing::StartsWith("Node " + address + " on iwarp0\n"));
  EXPECT_THAT(all.out, ContainsRegex("recv_ping +1\n"));
  EXPECT_THAT(all.out, ContainsRegex("BPort[^\n]*\n +4000 "));
  EXPECT_THAT(all.out, ContainsRegex(pinger + " +2 +2 +--C +0\n"));

  const json chosen = json_of(run({rds({"info", "--json", "-n", address})})).at("nodes").at(0);
  EXPECT_FALSE(chosen.contains("counters"));
  EXPECT_EQ(chosen.at("connections").at(0).at("peer"), pinger);
  EXPECT_EQ(chosen.at("connections").at(0).at("state"), "up");
  EXPECT_EQ(chosen.at("connections").at(0).at("initiator"), false);

  const std::string everyone = run({rds({"info", "-k"})}).out;
  EXPECT_THAT(everyone, testing::AllOf(HasSubstr("Node " + address), HasSubstr("Node " + pinger)));
  EXPECT_THAT(everyone, testing::Not(HasSubstr("Counters")));
}

TEST_F(RdsInfo, ShowsAMessageThatCannotLeave) {
  const std::string pinger = loopback_node(free_port());
  const Process ping{{rds({"ping", "-I", pinger, "-c", "1", "-W", "60", address})}};
  EXPECT_TRUE(wait_until([&] {
    return testing::Value(
        run({rds({"info", "-s", pinger})}).out,
        ContainsRegex("Send Message Queue:\n[^\n]*\n +2 +" + address + " +0 +0 +0\n"));
  }));
}

}  // namespace
}  // namespace iwarp::test
