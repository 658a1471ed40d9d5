// iwarp run stands in for its program, with and without a recording.
#include <csignal>

#include "tests/support/sanitizer.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsSupersetOf;

class StandIn : public testing::TestWithParam<bool> {
 protected:
  Command command(const Arguments& program) const {
    const Arguments options = GetParam() ? Arguments{"--trace", scratch_.path()} : Arguments{};
    return {Arguments{iwarp_command(), "run"} + options + Arguments{"--"} + program};
  }

 private:
  TemporaryDirectory scratch_;
};

INSTANTIATE_TEST_SUITE_P(Run, StandIn, testing::Bool(),
                         [](const auto& test) { return test.param ? "Traced" : "Plain"; });

TEST_P(StandIn, PassesOnStreamsAndExitCode) {
  Command shell = command({"sh", "-c", "cat; echo trouble >&2; exit 42"});
  shell.input = "words\n";
  const Result result = run(shell);
  EXPECT_EQ(result.exit_code, 42);
  EXPECT_EQ(result.out, "words\n");
  EXPECT_EQ(result.err, "trouble\n");
}

TEST_P(StandIn, LeavesTheProgramsArgumentsAlone) {
  EXPECT_EQ(run(command({"printf", "<%s>", "--help", "--", "[a,b]", "", "explain"})).out,
            "<--help><--><[a,b]><><explain>");
}

TEST_P(StandIn, DiesOfTheProgramsSignal) {
  EXPECT_EQ(run(command({"sh", "-c", "kill -USR2 $$"})).signal, SIGUSR2);
}

TEST_P(StandIn, PassesOnASignal) {
  Process shell{
      command({"sh", "-c", "trap 'exit 7' USR1; echo ready; while sleep 0.01; do :; done"})};
  ASSERT_TRUE(wait_until([&] { return shell.out() == "ready\n"; })) << shell.err();
  shell.send(SIGUSR1);
  EXPECT_EQ(shell.wait().exit_code, 7);
}

TEST_P(StandIn, GivesTheProgramEachSignalOnce) {
  const std::string host = build_directory() / "tests/bin/host";
  for (const Arguments& first : {Arguments{}, {"own-group"}}) {
    Process counter{command(Arguments{host} + first + Arguments{"count-signals"})};
    ASSERT_TRUE(wait_until([&] { return counter.out() == "ready\n"; })) << counter.err();
    for (const pid_t target : {-counter.pid(), counter.pid(), -counter.pid()})
      kill(target, SIGRTMIN);
    counter.send(SIGRTMIN + 1);
    EXPECT_EQ(counter.wait().out, "ready\n3\n");
  }
}

TEST_P(StandIn, FailsLikeAShellWhenTheProgramCannotBeRun) {
  const Result missing = run(command({"no-such-program"}));
  EXPECT_EQ(missing.exit_code, 127);
  EXPECT_EQ(missing.err, "iwarp: cannot run no-such-program: No such file or directory\n");
  EXPECT_EQ(run(command({"/dev/null"})).exit_code, 126);
}

TEST(Run, GivesTheProgramTheSoftwareDevice) {
  EXPECT_THAT(run_iwarp({"run", "--", "ibv_devices"}).out, HasSubstr("iwarp0"));
}

TEST(Run, TurnsFlagsIntoVariables) {
  const Result result =
      run({.arguments = {iwarp_command(), "run", "--strict", "--no-crc", "--rtr", "read",
                         "--timeout-ms=5", "--timeout-ms=250", "--", "env"},
           .environment = {{"IWARP_CRC", "1"}, {"IWARP_MARKERS", "1"}}});
  EXPECT_THAT(lines_of(result.out), IsSupersetOf({"IWARP_STRICT=1", "IWARP_CRC=0", "IWARP_RTR=read",
                                                  "IWARP_TIMEOUT_MS=250", "IWARP_MARKERS=1"}));
}

TEST(Run, RefusesWrongOptionsBeforeStartingAnything) {
  const auto with = [](const Arguments& options) {
    return run_iwarp(Arguments{"run"} + options + Arguments{"--", "echo", "started"});
  };
  EXPECT_THAT(with({"--mpa-revision", "3"}), is_complaint_about("--mpa-revision"));
  EXPECT_THAT(with({"--rtr", "pigeon"}), is_complaint_about("--rtr"));
  EXPECT_THAT(with({"--timeout-ms", "soon"}), is_complaint_about("--timeout-ms"));
  EXPECT_THAT(with({"--colour"}), is_complaint_about("--colour"));
  EXPECT_THAT(with({"--trace-messages"}), is_complaint_about("needs --trace"));
  EXPECT_THAT(with({"--trace", "/dev/null/trace"}), is_complaint_about("cannot record into"));
  EXPECT_THAT(run_iwarp({"run"}), is_complaint_about("the program goes after --"));
  EXPECT_THAT(run_iwarp({"fly"}), is_complaint_about("fly"));
  EXPECT_THAT(run_iwarp({}), is_complaint_about("command is required"));
}

TEST(Run, RefusesWrongVariables) {
  for (const char* name : {"IWARP_MPA_REVISION", "IWARP_TRACE_MESSAGES"}) {
    EXPECT_THAT(run({{iwarp_command(), "run", "--", "echo", "started"}, {{name, "many"}}}),
                is_complaint_about(name));
  }
}

TEST(Run, KeepsWhatIsPreloadedAndAddsItsLibraryOnce) {
  const Result nested =
      run({{iwarp_command(), "run", "--", iwarp_command(), "run", "--", "printenv", "LD_PRELOAD"},
           {{"LD_PRELOAD", "libm.so.6"}}});
  const fs::path library = fs::canonical(build_directory()) / "lib/libiwarp-dropin.so";
  const bool named_in_full = library.native().find(' ') == std::string::npos;
  // A sanitized build puts its runtime first.
  const std::size_t after_runtime = is_sanitized() ? nested.out.find(':') + 1 : 0;
  EXPECT_EQ(nested.out.substr(after_runtime),
            "libm.so.6:" + (named_in_full ? library : library.filename()).string() + '\n');
  EXPECT_EQ(nested.out.find("libiwarp"), nested.out.rfind("libiwarp"));
}

Result list_devices_from(const std::string& directory_name) {
  const Account account = Account::current();
  const fs::path moved = account.home() / directory_name;
  fs::rename(account.built(""), moved);
  return run({{moved / "bin/iwarp", "run", "--", "ibv_devices"}});
}

TEST(Run, WorksFromAPathWithSpaces) {
  const Result result = list_devices_from("my build");
  EXPECT_THAT(result.out, HasSubstr("iwarp0"));
  EXPECT_EQ(result.err, "");
}

TEST(Run, SaysWhyItCannotWorkFromAPathWithAColon) {
  EXPECT_THAT(list_devices_from("my:build"), is_complaint_about("splits paths at ':'"));
}

}  // namespace
}  // namespace iwarp::test
