// iwarp rds stress, and the command line of all three commands.
#include <csignal>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/rds/commands.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

Result stress_self(const Arguments& options, const Arguments& launcher = {}) {
  return run({launcher + rds(Arguments{"stress", "--self", "--verify", "--json"} + options)});
}

TEST(RdsStress, RunsTwoNodesForATimeAndFlushes) {
  const Result result = stress_self({"--seconds", "0.3"});
  EXPECT_EQ(verdict_of(result), flawless()) << result;
  EXPECT_EQ(result.err, "");
  const json report = json_of(result);
  EXPECT_GT(report.at("sent"), 0);
  EXPECT_EQ(report.at("received"), report.at("sent"));
  EXPECT_EQ(report.at("reconnects"), 0);
  EXPECT_GE(report.at("seconds"), 0.3);
}

TEST(RdsStress, SendsJustTheCountInTheSizesAskedFor) {
  const json report = json_of(stress_self({"-n", "1000", "-t", "3", "-q", "5000", "-a", "9"}));
  EXPECT_EQ(report.at("sent"), 1000);
  EXPECT_EQ(report.at("received"), 1000);
  EXPECT_EQ(report.at("bytes"), 500 * 5009);
  EXPECT_EQ(report.at("device"), "iwarp0");
}

TEST(RdsStress, GetsThroughBackPressureOverIpv6) {
  const Result result = stress_self({"-r", "::1", "-n", "100", "-d", "25", "-q", "1M", "-a", "1M"});
  EXPECT_EQ(verdict_of(result), flawless()) << result;
}

TEST(RdsStress, MixedSizesSurviveResetsOnAStrictDevice) {
  const Result result =
      stress_self({"-n", "6000", "-t", "2", "-q", "8-1M", "-a", "8-16K"},
                  iwarp_run({"--strict", "--fault", "reset after 1500 messages"}));
  EXPECT_EQ(verdict_of(result), flawless()) << result;
  EXPECT_EQ(json_of(result).at("received"), 6000);
  EXPECT_GE(json_of(result).at("reconnects"), 3);
}

TEST(RdsStress, CountsWhatNeverArrivesAsLost) {
  const Result result = stress_self({"--timeout", "0.3", "-d", "5", "--one-way"},
                                    iwarp_run({"--fault", "fail rdma_connect"}));
  EXPECT_EQ(verdict_of(result), (json{{"exit", 1}, {"lost", 5}})) << result;
  EXPECT_EQ(json_of(result).at("finished"), false);
}

TEST(RdsStress, TwoStrictProcessesReportTheSame) {
  const std::string address = loopback_node(free_port());
  const Arguments strict = iwarp_run({"--strict"});
  PassiveSide passive{Command{strict + rds({"stress", "--json", "-r", address})}};
  const Result active = run({strict + rds({"stress", "--json", "-s", address, "-n", "2000", "-t",
                                           "2", "-q", "8-64K", "--one-way", "-v"})});
  const Result served = passive.wait();
  for (const Result& side : {active, served}) {
    EXPECT_EQ(verdict_of(side), flawless()) << side;
    EXPECT_EQ(json_of(side).at("received"), 2000);
    EXPECT_EQ(json_of(side).at("verified"), true);
    EXPECT_EQ(json_of(side).at("reconnects"), 0);
  }
}

TEST(RdsStress, PrintsARowEachSecondUntilEitherSideIsInterrupted) {
  const std::string address = loopback_node(free_port());
  PassiveSide passive{address};
  Process active{{rds({"stress", "-s", address, "-d", "1"})}};
  ASSERT_TRUE(wait_until([&] { return lines_of(active.out()).size() >= 2; })) << active.err();
  passive.send(SIGINT);
  EXPECT_EQ(verdict_of(passive.wait()), flawless());
  const Result result = active.wait();
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, ContainsRegex("^tsks +tx/s +rx/s +tx\\+rx K/s +rtt us\n +1 +[0-9]+ "));
  EXPECT_THAT(result.out, ContainsRegex("\\(average\\)\nsent [0-9]+, received [0-9]+, lost 0, "));
}

TEST(RdsStress, ReportsWhatAMeddlerDidToOneMessage) {
  const std::pair<const char*, json> cases[] = {
      {"nothing", flawless()},
      {"drop", {{"exit", 1}, {"lost", 1}}},
      {"double", {{"exit", 1}, {"duplicated", 1}}},
      {"swap", {{"exit", 1}, {"reordered", 1}}},
      {"flip", {{"exit", 1}, {"altered", 1}, {"lost", 1}}},
      {"cut", {{"exit", 1}, {"altered", 1}, {"lost", 1}}}};
  for (const auto& [deed, verdict] : cases) {
    SCOPED_TRACE(deed);
    const std::string address = loopback_node(free_port());
    const std::uint16_t between = free_port();
    PassiveSide passive{address};
    const Process meddler{{iwarp_run({}) + Arguments{build_directory() / "tests/bin/rds_meddler",
                                                     loopback_node(between), address, deed}}};
    ASSERT_TRUE(wait_until_listening(between)) << meddler.err();
    const Result active =
        run({rds({"stress", "-s", loopback_node(between), "-n", "200", "-v", "--json"})});
    EXPECT_EQ(verdict_of(active), verdict) << active;
    EXPECT_EQ(verdict_of(passive.wait()), verdict);
  }
}

TEST(RdsCommandLine, EachHelpHasAnExample) {
  for (const std::string command : {"ping", "stress", "info"}) {
    const Result help = run({rds({command, "--help"})});
    EXPECT_TRUE(help.succeeded()) << help;
    EXPECT_THAT(help.out, ContainsRegex("Examples?:\n.*  iwarp rds " + command));
  }
  EXPECT_THAT(run_iwarp({"--help"}).out, HasSubstr("  rds  "));
}

TEST(RdsCommandLine, NamesWhatIsWrong) {
  const std::string nobody = loopback_node(free_port());
  const std::pair<Arguments, std::string> cases[] = {
      {{}, "ping, stress and info"},
      {{"ping"}, "NODE"},
      {{"ping", "-c", "0", nobody}, "--count 0: expected a number from 1"},
      {{"ping", "127.0.0.1:70000"}, "is not an address"},
      {{"ping", "-I", "::1", nobody}, "one address family"},
      {{"stress", "-r", "0.0.0.0"}, "wildcard"},
      {{"stress", "--self", "-q", "2M"}, "--request-bytes 2M: expected a size"},
      {{"stress", "--self", "-s", nobody}, "excludes"},
      {{"stress", "--self", "--trace", ""}, "--trace needs a directory"},
      {{"stress", "--seconds", "1"}, "--seconds is for the active side"},
      {{"stress", "-s", nobody, "--timeout", "0.1"}, "answered at " + nobody},
      {{"info", nobody}, "no node at " + nobody}};
  for (const auto& [words, cause] : cases)
    EXPECT_THAT(run({rds(words)}), is_complaint_about(cause));

  EXPECT_THAT(run({iwarp_run({}) + rds({"ping", "--hardware", nobody})}),
              is_complaint_about("inside iwarp run"));
  const PassiveSide holder{nobody};
  EXPECT_THAT(run({rds({"stress", "-r", nobody})}), is_complaint_about("already in use"));
}

}  // namespace
}  // namespace iwarp::test
