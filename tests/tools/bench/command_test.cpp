// Real runs, with no claim about how fast they are.
#include <csignal>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class BenchCommand : public testing::Test {
 protected:
  // As root, LTTng's daemons run as another user.
  BenchCommand() { fs::permissions(temporary.path(), fs::perms::all); }

  void TearDown() override { EXPECT_TRUE(fs::is_empty(temporary.path())); }

  Command bench(const Arguments& options) const {
    return {.arguments = Arguments{iwarp_command(), "bench", "--rounds", "1"} + options,
            .environment = {{"PATH", path}, {"TMPDIR", temporary.path()}}};
  }

  void put_script(const std::string& name, const std::string& body) const {
    write_file(programs / name, "#!/bin/sh\n" + body);
    fs::permissions(programs / name, fs::perms::owner_all);
  }

  TemporaryDirectory temporary;
  TemporaryDirectory programs;
  std::string path = programs.path().string() + ':' + std::getenv("PATH");
};

TEST_F(BenchCommand, MeasuresTheChosenRowsAndExitsByTheirGoals) {
  Command command = bench({"--json", "--only", "trace-cm,connect"});
  command.environment["IWARP_HANDSHAKE"] = "an option that must not reach the programs";
  const Result result = run(command);
  ASSERT_EQ(result.err, "");
  const auto document = nlohmann::json::parse(result.out);
  EXPECT_EQ(result.exit_code, document["goals_missed"] == 0 ? 0 : 1);
  EXPECT_GE(document["machine"]["cores"], 1);
  ASSERT_EQ(document["rows"].size(), 2U);
  const auto& connect = document["rows"][0]["comparisons"][0];
  const auto& traced = document["rows"][1]["comparisons"][0];
  EXPECT_GT(connect["ratio"]["median"], 0);
  EXPECT_EQ(connect["met"], connect["ratio"]["median"] >= 0.5);
  EXPECT_EQ(traced["other"], connect["ours"]);
}

TEST_F(BenchCommand, MeasuresTheLimitsOfSharedMemoryWithoutJudging) {
  const Result result = run(bench({"--json", "--only", "shm-write-bw"}));
  ASSERT_EQ(result.err, "");
  const auto comparisons = nlohmann::json::parse(result.out)["rows"][0]["comparisons"];
  ASSERT_EQ(comparisons.size(), 3U);
  for (const auto& limit : {comparisons[1], comparisons[2]}) {
    EXPECT_GT(limit["other"]["median"], 0);
    EXPECT_EQ(limit["goal"], nullptr);
    EXPECT_EQ(limit["met"], nullptr);
  }
}

TEST_F(BenchCommand, MeasuresTheApiBesideVerbs) {
  const Result result = run(bench({"--json", "--only", "api-wait,api-epoll,api-connect"}));
  ASSERT_EQ(result.err, "");
  const auto rows = nlohmann::json::parse(result.out)["rows"];
  ASSERT_EQ(rows.size(), 3U);
  for (const auto& row : rows) {
    EXPECT_EQ(row["comparisons"][0]["against"], "verbs");
    EXPECT_GT(row["comparisons"][0]["ratio"]["median"], 0);
  }
}

TEST_F(BenchCommand, MeasuresWhatAStartCosts) {
  const Result result = run(bench({"--json", "--only", "start,start-traced"}));
  ASSERT_EQ(result.err, "");
  const auto rows = nlohmann::json::parse(result.out)["rows"];
  ASSERT_EQ(rows.size(), 2U);
  for (const auto& row : rows) {
    const auto& extra = row["comparisons"][0];
    EXPECT_EQ(extra["met"], extra["ours"]["median"] < 1);
  }
}

TEST_F(BenchCommand, MeasuresExplainAndRefusesARivalThatDidNotRead) {
  put_script("tshark", "yes RC Acknowledge | head -n 16");
  const Result result = run(bench({"--json", "--only", "explain"}));
  ASSERT_EQ(result.err, "");
  EXPECT_GT(nlohmann::json::parse(result.out)["rows"][0]["comparisons"][0]["ours"]["median"], 0);
  put_script("tshark", "true");
  EXPECT_THAT(run(bench({"--only", "explain"})), is_complaint_about("tshark did not read"));
}

TEST_F(BenchCommand, AMissingRivalIsSaidToBeMissing) {
  fs::create_symlink("/usr/bin/ib_write_bw", programs / "ib_write_bw");
  path = programs.path();
  const Result result = run(bench({"--only", "write-rate"}));
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, testing::ContainsRegex(
                              "UCX +[0-9]+/s +ucx_perftest is missing \\(package ucx-utils\\)"));
}

TEST_F(BenchCommand, NamesWhatItCannotDoWithout) {
  EXPECT_THAT(
      run({Arguments{"prlimit", "--nofile=500"} + bench({"--only", "crowd-idle"}).arguments}),
      is_complaint_about("(ulimit -Hn) is 500"));
  path = programs.path();
  EXPECT_THAT(run(bench({})), is_complaint_about("ib_send_lat is missing (package perftest)"));
}

TEST_F(BenchCommand, RefusesWrongOptions) {
  EXPECT_THAT(run(bench({"--only", "connect,fast"})),
              is_complaint_about("--only fast: no such row. There are shm-send-lat, "));
  EXPECT_THAT(run_iwarp({"bench", "--rounds", "0"}), is_complaint_about("--rounds"));
}

TEST_F(BenchCommand, RefusesTheFigureOfAnIncompleteTrace) {
  const auto run_with_counts = [&](const std::string& events, const std::string& discards) {
    put_script("babeltrace2", "echo " + events + " Event messages " + discards +
                                  " Discarded event messages 0 Discarded packet messages");
    return run(bench({"--only", "trace-cm"}));
  };
  EXPECT_THAT(run_with_counts("9999999", "1"), is_complaint_about("the trace lost events"));
  EXPECT_THAT(run_with_counts("12", "0"), is_complaint_about("the trace holds 12 events"));
}

TEST_F(BenchCommand, ReportsAProgramThatFails) {
  put_script("ib_send_lat", "echo no luck; exit 7");
  const Result result = run(bench({"--only", "trace-off"}));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot measure trace-off: "));
  EXPECT_THAT(result.err, HasSubstr("exited with 7. It printed:\nno luck"));
}

TEST_F(BenchCommand, LeavesNothingBehindWhenInterrupted) {
  const fs::path pid_file = programs / "pid";
  put_script("ib_send_lat", "echo $$ >" + pid_file.string() + "; exec sleep 1000");
  Process process{bench({"--only", "trace-off"})};
  ASSERT_TRUE(wait_until([&] { return read_file(pid_file).ends_with('\n'); })) << process.err();
  EXPECT_FALSE(fs::is_empty(temporary.path()));
  process.send(SIGINT);
  ASSERT_TRUE(wait_until([&] { return !process.running(); }));
  EXPECT_NE(kill(std::stoi(read_file(pid_file)), 0), 0);
  const Result result = process.wait();
  EXPECT_EQ(result.signal, SIGINT) << result;
  EXPECT_EQ(result.out + result.err, "");
}

}  // namespace
}  // namespace iwarp::test
