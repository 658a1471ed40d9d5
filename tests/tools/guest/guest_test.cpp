// Other people's programs do under iwarp what they do without it.
#include <set>

#include "tests/support/trace_text.hpp"
#include "tests/tools/daemons.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

enum class Launcher { plain, recorded, pass_through };

std::string name_of(const testing::TestParamInfo<Launcher>& test) {
  if (test.param == Launcher::plain) return "Plain";
  return test.param == Launcher::recorded ? "Recorded" : "PassThrough";
}

std::string host(const std::string& variant = "") {
  return build_directory() / "tests/bin" / ("host" + variant);
}

class Guest : public testing::TestWithParam<Launcher> {
 protected:
  Result run_under(const Arguments& program) {
    const std::string trace = scratch_ / std::to_string(++runs_);
    Arguments words{"run", "--"};
    if (GetParam() == Launcher::recorded) words = {"run", "--trace", trace, "--"};
    if (GetParam() == Launcher::pass_through)
      words = Arguments{"trace", "--output", trace, "--", iwarp_command()} + words;
    return run_iwarp(words + program);
  }

  void expect_quiet(const Arguments& program, const std::string& out = "") {
    const Result result = run_under(program);
    EXPECT_TRUE(result.succeeded()) << testing::PrintToString(program) << ": " << result;
    EXPECT_EQ(result.out + result.err, out) << testing::PrintToString(program);
  }

 private:
  TemporaryDirectory scratch_;
  int runs_ = 0;
};

INSTANTIATE_TEST_SUITE_P(
    , Guest, testing::Values(Launcher::plain, Launcher::recorded, Launcher::pass_through), name_of);

TEST_P(Guest, AddsNothingToAProcessThatUsesNoRdma) {
  const Arguments program{"sh", "-c", R"(grep -E '^(Threads|SigBlk|SigIgn|SigCgt)' /proc/self/status
      ls /proc/self/fd; grep -cE 'liblttng|libstdc' /proc/self/maps; true)"};
  const Result alone = run({program});
  ASSERT_THAT(alone.out, HasSubstr("Threads:\t1\n"));
  expect_quiet(program, alone.out);
}

TEST_P(Guest, LetsAProcessEnterAUserNamespaceAndGiveUpPrivileges) {
  // setpriv changes the capabilities of its own thread alone, and any other would abort it.
  const Arguments lose_root = geteuid() == 0
                                  ? Arguments{"--reuid=65534", "--regid=65534", "--clear-groups"}
                                  : Arguments{"--no-new-privs"};
  // The build may be closed to the new user.
  const Arguments end{"/usr/bin/env", "-i", "true"};
  expect_quiet(Arguments{"unshare", "-r"} + end);
  EXPECT_TRUE(run_under(Arguments{"setpriv"} + lose_root + end).succeeded());
}

TEST_P(Guest, LetsAForkedChildRunThreads) {
  expect_quiet({host(), "fork", "threads", "rdma", "fork", "threads", "fork", "rdma"});
}

TEST_P(Guest, EndsWithTheProgramsLastThread) {
  expect_quiet({host(), "at-exit", "pthread-exit", "print"}, "step\nexit\n");
  expect_quiet({host(), "at-exit", "rdma", "pthread-exit", "rdma", "print"}, "step\nexit\n");
  expect_quiet({host(), "pthread-exit", "rdma", "fork", "rdma", "pthread-exit", "print"}, "step\n");
}

TEST_P(Guest, LeavesAddressSanitizerToItsWork) {
  expect_quiet({"env", "ASAN_OPTIONS=detect_leaks=1", host("_under_address"), "rdma"});
  EXPECT_THAT(run_under({host("_under_address"), "use-after-free"}).err,
              HasSubstr("heap-use-after-free"));
}

TEST_P(Guest, LeavesThreadSanitizerToItsWork) {
  expect_quiet({host("_under_thread"), "fork", "threads", "rdma", "fork", "threads"});
  EXPECT_THAT(run_under({host("_under_thread"), "rdma", "race"}).err, HasSubstr("data race"));
}

TEST_P(Guest, GivesValgrindNothingToReport) {
  expect_quiet({"valgrind", "-q", "--leak-check=full", "--show-leak-kinds=all", "true"});
  expect_quiet(
      {"valgrind", "-q", "--leak-check=full", "--show-leak-kinds=definite", host(), "rdma"});
}

class OwnSession : public testing::Test {
 protected:
  OwnSession() {
    user.lttng({"create", "--output", trace});
    user.lttng({"enable-event", "-u", "iwarp_*,lttng_ust_tracef:*"});
    user.lttng({"add-context", "-u", "-t", "vpid"});
  }

  Arguments processes_with(const std::string& event) const {
    Arguments lines = trace_lines(trace, event);
    for (std::string& line : lines) line = field_of(line, "vpid");
    return lines;
  }

  const TracedUser user;
  const std::filesystem::path trace = user.account().home() / "trace";
};

TEST_F(OwnSession, RecordsAProgramThatUsesLttngItself) {
  user.lttng({"start"});
  for (const char* preloaded : {"", "liblttng-ust-fork.so.1"}) {
    const Result result = run(user.on_iwarp0(
        {"sh", "-c", "LD_PRELOAD=$LD_PRELOAD:$1 exec $0 tracef rdma fork tracef rdma",
         test_program(user.account(), "host_with_lttng"), preloaded}));
    ASSERT_TRUE(result.succeeded()) << result;
  }
  user.lttng({"destroy"});
  const Arguments processes = processes_with("lttng_ust_tracef:");
  EXPECT_THAT(std::set(processes.begin(), processes.end()), SizeIs(4));
  EXPECT_EQ(processes_with("iwarp_cm:listen:"), processes);
}

TEST_F(OwnSession, RecordsAProgramThatIsRunningAlready) {
  const Arguments program{"sh", "-c",
                          R"((until [ -e started ]; do sleep 0.01; done; echo) | "$0" "$@")",
                          test_program(user.account(), "host")};
  Process running{user.on_iwarp0(program + Arguments{"rdma", "print", "read", "rdma"})};
  ASSERT_TRUE(wait_until([&] { return running.out() == "step\n"; })) << running.err();
  user.lttng({"start"});
  write_file(user.account().home() / "started", "");
  ASSERT_TRUE(running.wait().succeeded());
  user.lttng({"destroy"});
  EXPECT_THAT(processes_with("iwarp_cm:listen:"), SizeIs(1));
  EXPECT_THAT(processes_with("iwarp_rdma:exit:"), SizeIs(1));
}

}  // namespace
}  // namespace iwarp::test
