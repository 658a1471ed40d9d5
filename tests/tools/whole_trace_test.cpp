// A trace is whole, or both `run` and `explain` say that it is not.
#include <unistd.h>

#include <csignal>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tools/common/incomplete_mark.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

class WholeTrace : public testing::Test {
 protected:
  // In the script, $0 is the host program.
  Arguments traced(const std::string& script) const {
    return {command, "run", "--trace", trace, "--", "sh", "-ec", script, host};
  }

  // In a user namespace an ordinary user can mount, and then be an ordinary user again.
  Result run_with_dev_shm(const std::string& size, const Arguments& program) const {
    const char* script =
        R"(mount -t tmpfs -o size=$0 none /dev/shm; exec unshare --map-user=1 --map-group=1 "$@")";
    return run(account.command(Arguments{"unshare", "-rm", "sh", "-ec", script, size} + program));
  }

  // Leaves a daemon, which uses RDMA when it is told to. Returns the keeper.
  pid_t start_daemon() const {
    const Arguments start = traced(R"(setsid -f sh -c '
        for try in $(seq 6000); do [ -e go ] || sleep 0.01; done; $0 rdma' "$0" >/dev/null 2>&1)");
    // The pipe ends only when nothing of the recording holds it.
    const Result result =
        run(account.command(Arguments{"sh", "-c", R"("$@" 2>&1 | cat)", "sh"} + start));
    EXPECT_TRUE(result.succeeded()) << result;
    EXPECT_THAT(result.out, HasSubstr("processes outlive the program"));
    return std::stoi(result.out.substr(result.out.find("`kill ") + 6));
  }
  void let_daemon_go() const { write_file(account.home() / "go", ""); }

  void expect_whole(std::size_t connections) const {
    const Result explained = run_iwarp({"explain", trace});
    EXPECT_TRUE(explained.succeeded()) << explained;
    EXPECT_THAT(trace_lines(trace, "iwarp_cm:connect:"), SizeIs(connections));
  }

  void expect_incomplete(const std::string& reason) const {
    const Result explained = run_iwarp({"explain", trace});
    EXPECT_EQ(explained.exit_code, 2) << explained;
    EXPECT_THAT(explained.err, HasSubstr("run-1 is incomplete: "));
    EXPECT_THAT(explained.err, HasSubstr(reason));
  }

  const Account account = Account::ordinary();
  const std::string command = account.built("bin/iwarp");
  const std::string host = test_program(account, "host");
  const std::filesystem::path trace = account.home() / "trace";
  const std::filesystem::path mark = trace / "run-1" / tools::kIncompleteMark;
};

TEST_F(WholeTrace, TheDemoFitsAContainersDevShm) {
  const Result result = run_with_dev_shm("64m", {command, "demo", "--output", trace});
  EXPECT_TRUE(result.succeeded()) << result;
}

TEST_F(WholeTrace, TwoRunsOfRpingFitAContainersDevShm) {
  const char* script = R"(ping="rping -a 127.0.0.1 -p $2 -C 3"
      "$0" run --trace "$1/server" -- $ping -s &
      until ss -Htln "sport = :$2" | grep -q .; do sleep 0.01; done
      "$0" run --trace "$1/client" -- $ping -c; wait $!)";
  const Result result =
      run_with_dev_shm("64m", {"sh", "-ec", script, command, trace, std::to_string(free_port())});
  ASSERT_TRUE(result.succeeded()) << result;
  expect_whole(1);
  EXPECT_THAT(trace_lines(trace, "iwarp_cm:accept:"), SizeIs(1));
}

TEST_F(WholeTrace, TheBuffersShrinkToFitDevShm) {
  const std::string size = std::to_string(512 + 128 * sysconf(_SC_NPROCESSORS_CONF)) + 'k';
  const Result result = run_with_dev_shm(size, traced("$0 rdma"));
  ASSERT_TRUE(result.succeeded()) << result;
  expect_whole(1);
}

TEST_F(WholeTrace, AProgramThatFillsDevShmIsStillRecorded) {
  const Result result =
      run_with_dev_shm("64m", traced("! cat /dev/zero >/dev/shm/all 2>/dev/null; $0 rdma"));
  ASSERT_TRUE(result.succeeded()) << result;
  expect_whole(1);
}

TEST_F(WholeTrace, AFullDevShmStopsARecordingButNoProgram) {
  const Arguments when_full{"sh", "-c", R"(cat /dev/zero >/dev/shm/all 2>/dev/null; exec "$@")",
                            "sh"};
  EXPECT_THAT(run_with_dev_shm("1m", when_full + traced("echo started")),
              is_complaint_about("/dev/shm has 0 KiB free"));
  const Result unrecorded =
      run_with_dev_shm("1m", when_full + Arguments{command, "run", "--", host, "rdma"});
  EXPECT_TRUE(unrecorded.succeeded()) << unrecorded;
}

TEST_F(WholeTrace, AProcessThatClearsItsEnvironmentIsRecorded) {
  ASSERT_TRUE(run(account.command(traced("$0 clearenv rdma"))).succeeded());
  expect_whole(1);
}

TEST_F(WholeTrace, AProcessThatCannotBeRecordedIsNamed) {
  const Result result = run(account.command(traced("$0 rdma; LTTNG_HOME=/nowhere $0 rdma")));
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.err,
              testing::MatchesRegex("iwarp: host \\(process [0-9]+\\) is not recorded.*"));
  expect_incomplete("is not recorded");
}

TEST_F(WholeTrace, ProcessesOfAnotherUserAreRecorded) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  const Result result =
      run({traced("$0 setuid rdma; $0 rdma setuid fork rdma; setpriv --reuid=65534 $0 rdma")});
  ASSERT_TRUE(result.succeeded()) << result;
  EXPECT_EQ(result.err, "");
  expect_whole(4);
}

TEST_F(WholeTrace, ADaemonIsRecordedAfterTheCommandHasReturned) {
  start_daemon();
  expect_incomplete("it is still being recorded");
  let_daemon_go();
  ASSERT_TRUE(wait_until([&] { return !exists(mark); }));
  expect_whole(1);
}

TEST_F(WholeTrace, ARecordingThatIsEndedBeforeItsDaemonSaysSo) {
  kill(start_daemon(), SIGTERM);
  EXPECT_TRUE(run({{"flock", mark, "true"}}).succeeded());
  let_daemon_go();
  expect_incomplete("the recording was ended while processes still ran");
}

TEST_F(WholeTrace, AMarkThatNobodyHoldsIsOfARecorderThatDied) {
  ASSERT_TRUE(run(account.command(traced("$0 rdma"))).succeeded());
  write_file(mark, "");
  expect_incomplete("its recording did not finish");
}

}  // namespace
}  // namespace iwarp::test
