// iwarp run --trace, judged by what plain babeltrace2 prints.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <map>
#include <set>
#include <span>

#include "tests/support/ports.hpp"
#include "tests/support/trace_text.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

Arguments fields_of(Arguments lines, const std::string& name) {
  for (std::string& line : lines) line = field_of(line, name);
  return lines;
}

// The burst program ends with an event that holds its count, which tells its runs apart.
Arguments bursts_in(const fs::path& trace) {
  return fields_of(trace_lines(trace, "iwarp_rdma:message_counts"), "send");
}

// Whatever was started under this home directory, however it has detached itself since.
std::multimap<std::string, pid_t> processes_of(const Account& account) {
  std::multimap<std::string, pid_t> found;
  for (const auto& process : fs::directory_iterator{"/proc"}) {
    if (read_file(process.path() / "environ").find("HOME=" + account.home().string()) !=
        std::string::npos) {
      found.emplace(read_file(process.path() / "comm"), std::stoi(process.path().filename()));
    }
  }
  return found;
}

bool can_mount() { return geteuid() == 0 && run({{"unshare", "--mount", "true"}}).succeeded(); }

enum class User { ordinary, root, root_without_namespaces };

std::string name_of(const testing::TestParamInfo<User>& test) {
  if (test.param == User::ordinary) return "OrdinaryUser";
  return test.param == User::root ? "Root" : "RootWithoutNamespaces";
}

class AnyUser : public testing::TestWithParam<User> {
 protected:
  void SetUp() override {
    if (GetParam() != User::ordinary && geteuid() != 0) GTEST_SKIP() << "needs root";
  }
  void TearDown() override { EXPECT_THAT(processes_of(account), IsEmpty()); }

  Command traced(const std::string& trace, const Arguments& program) const {
    Command command = account.iwarp(Arguments{"run", "--trace", trace, "--"} + program);
    if (GetParam() == User::root_without_namespaces) {
      command.arguments =
          Arguments{test_program(account, "without_namespaces")} + command.arguments;
    }
    return command;
  }

  const Account account = GetParam() == User::ordinary ? Account::ordinary() : Account::current();
};

INSTANTIATE_TEST_SUITE_P(Recording, AnyUser,
                         testing::Values(User::ordinary, User::root, User::root_without_namespaces),
                         name_of);

void expect_life(const Arguments& transitions, const Arguments& opening) {
  const Arguments states = fields_of(transitions, "to");
  ASSERT_GT(states.size(), opening.size()) << testing::PrintToString(states);
  EXPECT_THAT(std::span{states}.first(opening.size()), ElementsAreArray(opening));
  EXPECT_EQ(states.back(), "CLOSED");
  EXPECT_THAT(fields_of(transitions, "procname"), Each(Not(IsEmpty())));
}

TEST_P(AnyUser, SeesEachEndOfStockRpingInItsOwnTrace) {
  const std::uint16_t port = free_port();
  Process server{traced("server", rping("-s", port))};
  ASSERT_TRUE(wait_until_listening(port)) << server.err();
  const Result client = run(traced("client", rping("-c", port)));
  ASSERT_TRUE(client.succeeded()) << client;
  const Result served = server.wait();
  ASSERT_TRUE(served.succeeded()) << served;

  const Arguments active = trace_lines(account.home() / "client", "iwarp_cm:transition");
  const Arguments passive = trace_lines(account.home() / "server", "iwarp_cm:transition");
  ASSERT_NO_FATAL_FAILURE(expect_life(
      active, {"INITED", "SYN_SENT", "ONE_SIDE_ESTABLISHED", "MPAREQ_SENT", "OFFLOADED"}));
  ASSERT_NO_FATAL_FAILURE(expect_life(
      passive, {"LISTENING", "SYN_RCVD", "ESTABLISHED", "MPAREQ_RCVD", "ACCEPTING", "OFFLOADED"}));

  const std::string listener = "127.0.0.1:" + std::to_string(port);
  EXPECT_THAT(fields_of(active, "remote"), Each(listener));
  EXPECT_THAT(fields_of(passive, "local"), Each(listener));
  EXPECT_THAT(fields_of(passive, "remote"), Each(field_of(active.back(), "local")));
}

TEST_P(AnyUser, OwnsTheTrace) {
  ASSERT_TRUE(run(traced("trace", {"true"})).succeeded());
  const auto owner = [](const fs::path& path) {
    struct stat status{};
    EXPECT_EQ(stat(path.c_str(), &status), 0);
    return status.st_uid;
  };
  for (const auto& entry : fs::recursive_directory_iterator{account.home() / "trace"}) {
    EXPECT_EQ(owner(entry), owner(account.home())) << entry;
  }
}

TEST_P(AnyUser, LeavesNothingBehindHoweverTheRunEnds) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    SCOPED_TRACE(strsignal(signal));
    const std::string trace = std::to_string(signal);
    Process iwarp{traced(trace, {"sh", "-c", "$0 5; echo $LTTNG_HOME; exec sleep 600",
                                 test_program(account, "burst")})};
    ASSERT_TRUE(wait_until([&] { return iwarp.out().ends_with('\n'); })) << iwarp.err();
    const fs::path lttng_home = lines_of(iwarp.out())[0];
    ASSERT_TRUE(fs::exists(lttng_home));
    ASSERT_THAT(processes_of(account), testing::Contains(testing::Key("lttng-sessiond\n")));

    // Ctrl-C reaches the whole process group.
    kill(signal == SIGINT ? -iwarp.pid() : iwarp.pid(), signal);
    EXPECT_EQ(iwarp.wait().signal, signal);
    if (signal == SIGKILL) {
      ASSERT_TRUE(wait_until([&] { return processes_of(account).empty(); }));
    }
    EXPECT_THAT(processes_of(account), IsEmpty());
    EXPECT_FALSE(fs::exists(lttng_home));
    EXPECT_THAT(bursts_in(account.home() / trace), ElementsAre("5"));
  }
}

class Recording : public testing::Test {
 protected:
  Result record(const Arguments& arguments) const {
    const Result result = run(account.iwarp(Arguments{"run", "--trace", trace} + arguments));
    EXPECT_TRUE(result.succeeded()) << result;
    return result;
  }

  const Account account = Account::ordinary();
  const fs::path trace = account.home() / "a trace";
  const std::string burst = test_program(account, "burst");
};

TEST_F(Recording, HasChildrenUnderTheirOwnProcessIds) {
  record({"--", "sh", "-c", "$0 1; $0 2 fork", burst});
  EXPECT_THAT(bursts_in(trace), ElementsAre("1", "2", "2"));
  const Arguments ids = fields_of(trace_lines(trace, "message_counts"), "vpid");
  EXPECT_THAT(std::set(ids.begin(), ids.end()), SizeIs(3));
}

TEST_F(Recording, HasNoOtherProgramOfTheSameUser) {
  Process waiting{account.iwarp(
      {"run", "--trace", trace, "--", "sh", "-c", "$0 1; echo ready; exec sleep 600", burst})};
  ASSERT_TRUE(wait_until([&] { return waiting.out() == "ready\n"; })) << waiting.err();
  ASSERT_TRUE(run(account.iwarp({"run", "--", burst, "2"})).succeeded());
  waiting.send(SIGTERM);
  waiting.wait();
  EXPECT_THAT(bursts_in(trace), ElementsAre("1"));
}

TEST_F(Recording, DoesNotHarmAProgramWhoseThreadsTraceWhileItExits) {
  record({"--", "sh", "-ec", "for run in $(seq 20); do $0; done",
          test_program(account, "busy_at_exit")});
}

TEST_F(Recording, HasMessagesOnlyWhenAsked) {
  record({"--", burst, "3"});
  EXPECT_THAT(trace_lines(trace, "iwarp_rdma:post"), IsEmpty());
  record({"--trace-messages", "--", burst, "3"});
  EXPECT_THAT(trace_lines(trace, "iwarp_rdma:post"), SizeIs(3));
}

TEST_F(Recording, LosesNothingOfABurstLargerThanItsBuffers) {
  EXPECT_EQ(record({"--trace-messages", "--", burst, "500000", "fork"}).err, "");
  const Result counted =
      run({{"babeltrace2", trace, "--component", "sink.utils.counter", "--params", "step=+0"}});
  EXPECT_THAT(counted.out, HasSubstr(" 1000004 Event messages"));
  EXPECT_THAT(counted.out, HasSubstr(" 0 Discarded event messages"));
}

TEST_F(Recording, KeepsAnEarlierRunApartAndSaysSo) {
  EXPECT_EQ(record({"--", burst, "1"}).err, "");
  EXPECT_THAT(record({"--", burst, "2"}).err, HasSubstr("holds other runs"));
  EXPECT_THAT(bursts_in(trace / "run-1"), ElementsAre("1"));
  EXPECT_THAT(bursts_in(trace / "run-2"), ElementsAre("2"));
}

TEST_F(Recording, FollowsItsVariablesAndTakesInANestedRun) {
  Command outer = account.iwarp({"run", "--", account.built("bin/iwarp"), "run", "--", burst, "4"});
  outer.environment.insert({{"IWARP_TRACE", trace}, {"IWARP_TRACE_MESSAGES", "1"}});
  ASSERT_TRUE(run(outer).succeeded());
  EXPECT_THAT(trace_lines(trace / "run-1", "iwarp_rdma:post"), SizeIs(4));
  EXPECT_FALSE(fs::exists(trace / "run-2"));
}

TEST_F(Recording, LeavesANestedRunItsOwnTrace) {
  record({"--", "sh", "-c", "$0 1; $1 run --trace inner -- $0 2; $0 3", burst,
          account.built("bin/iwarp")});
  EXPECT_THAT(bursts_in(trace), ElementsAre("1", "3"));
  EXPECT_THAT(bursts_in(account.home() / "inner"), ElementsAre("2"));
}

TEST_F(Recording, KeepsLttngsDescriptorsFromAProgramThatClosesAll) {
  const Arguments program{"--", burst, "1", "close-and-fork"};
  record(program);
  const Result passed_through = run(account.iwarp(Arguments{"trace", "--output", trace} + program));
  EXPECT_TRUE(passed_through.succeeded()) << passed_through;
  EXPECT_THAT(bursts_in(trace / "run-1"), ElementsAre("1", "1"));
  EXPECT_THAT(bursts_in(trace / "run-2"), ElementsAre("1", "1"));
}

TEST_F(Recording, LeavesAScriptItsDescriptors) {
  write_file(account.home() / "words", "mine\n");
  const char* script = "exec 3<words 4<words; (read -u 4 word; echo $word); $0 1; cat <&3";
  EXPECT_EQ(record({"--", "bash", "-c", script, burst}).out, "mine\nmine\n");
  EXPECT_THAT(bursts_in(trace), ElementsAre("1"));
}

TEST_F(Recording, LetsTheProgramGoOnWhenTheDiskIsFull) {
  if (!can_mount()) GTEST_SKIP() << "needs root and a mount namespace";
  const Result result = run({{"unshare", "--mount", "sh", "-ec",
                              R"(mkdir "$1"; mount -t tmpfs -o size=1m none "$1"
               exec "$0" run --trace "$1" --trace-messages -- "$2" 1000000)",
                              iwarp_command(), trace, burst}});
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.err, HasSubstr("the disk is full"));
}

TEST_F(Recording, EndsAndLeavesNothingWhenAFullDiskMakesADaemonHang) {
  if (!can_mount()) GTEST_SKIP() << "needs root and a mount namespace";
  const fs::path hung = account.home() / "hung";
  Command command = account.iwarp(
      {"run", "--trace", trace, "--", "sh", "-c",
       R"($0 5; echo ready; until [ -e "$1" ]; do sleep 0.01; done; cat /dev/zero >"$2/rest"; $0 5)",
       burst, hung, trace});
  const char* script = R"(mkdir "$0"; mount -t tmpfs -o size=4m none "$0"; exec "$@")";
  command.arguments =
      Arguments{"unshare", "--mount", "sh", "-ec", script, trace} + command.arguments;
  Process iwarp{command};
  ASSERT_TRUE(wait_until([&] { return iwarp.out() == "ready\n"; })) << iwarp.err();
  const auto processes = processes_of(account);
  const auto [first, last] = processes.equal_range("lttng-consumerd\n");
  ASSERT_NE(first, last);
  for (auto victim = first; victim != last; ++victim) kill(victim->second, SIGSTOP);
  write_file(hung, "");

  const Result result = iwarp.wait();
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.err, HasSubstr("the trace may be incomplete: the disk is full"));
  EXPECT_THAT(processes_of(account), IsEmpty());
}

TEST_F(Recording, EndsWhileTheDiskHasRoomToCompleteIt) {
  if (!can_mount()) GTEST_SKIP() << "needs root and a mount namespace";
  // The program fills most of the disk, and the rest once it has heard that the recording is over.
  const char* script = R"(mkdir "$1"; mount -t tmpfs -o size=8m none "$1"; cd "$1"
      "$0" run --trace . -- sh -c '$0 1; fallocate -l 6m most
          until grep -q "the disk is full" "$1" && [ -s run-1/ust/uid/*/*/metadata ]; do sleep 0.01; done
          $0 2' "$2" "$1.log" 2>"$1.log"
      babeltrace2 run-1)";
  const Result result = run({{"unshare", "--mount", "bash", "-ec", script, iwarp_command(),
                              account.home() / "disk", burst}});
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, HasSubstr("send = 1,"));
}

TEST_F(Recording, LetsTheProgramGoOnAndKeepsWhatCameBeforeWhenADaemonDies) {
  for (const std::string daemon : {"lttng-sessiond", "lttng-consumerd"}) {
    SCOPED_TRACE(daemon);
    const fs::path own_trace = account.home() / daemon;
    const fs::path killed = own_trace.string() + ".killed";
    Process iwarp{account.iwarp(
        {"run", "--trace", own_trace, "--trace-messages", "--", "sh", "-ec",
         R"($0 5; until [ -e "$1" ]; do sleep 0.01; done; $0 300000; echo done)", burst, killed})};
    ASSERT_TRUE(wait_until([&] {
      return run({{"babeltrace2", own_trace}}).out.find("send = 5,") != std::string::npos;
    }));
    const auto processes = processes_of(account);
    const auto [first, last] = processes.equal_range(daemon + "\n");
    ASSERT_NE(first, last);
    for (auto victim = first; victim != last; ++victim) kill(victim->second, SIGKILL);
    write_file(killed, "");

    const Result result = iwarp.wait();
    EXPECT_TRUE(result.succeeded()) << result;
    EXPECT_EQ(result.out, "done\n");
    EXPECT_THAT(result.err, HasSubstr("the trace may be incomplete"));
    EXPECT_THAT(bursts_in(own_trace), testing::Contains("5"));
    EXPECT_THAT(run_iwarp({"explain", own_trace}).err, HasSubstr("run-1 is incomplete"));
    EXPECT_THAT(processes_of(account), IsEmpty());
  }
}

TEST_F(Recording, NamesThePackageWhenLttngIsMissing) {
  EXPECT_THAT(run({{iwarp_command(), "run", "--trace", trace, "--", burst, "1"},
                   {{"PATH", account.home()}}}),
              is_complaint_about("lttng-tools"));
}

TEST_F(Recording, WorksBesideASystemDaemonAndLeavesItAlone) {
  if (!can_mount()) GTEST_SKIP() << "needs root and a mount namespace";
  // The system here is a mount namespace, so the machine's own daemon is not disturbed.
  const char* script =
      "mount -t tmpfs none /run; mount -t tmpfs none /dev/shm; exec lttng-sessiond --no-kernel";
  Process daemon{{{"unshare", "--mount", "sh", "-ec", script}}};
  ASSERT_TRUE(wait_until([&] {
    return read_file("/proc/" + std::to_string(daemon.pid()) + "/comm") == "lttng-sessiond\n";
  })) << daemon.err();
  const Arguments inside{"nsenter", "--mount", "--target", std::to_string(daemon.pid())};
  const Command list{inside + Arguments{"lttng", "--no-sessiond", "list"}};
  ASSERT_TRUE(wait_until([&] { return run(list).succeeded(); }));

  // Members of the tracing group are the ones that LTTng would send to the system's daemon.
  for (const Arguments& user :
       {Arguments{}, {"setpriv", "--reuid=65534", "--regid=65534", "--groups=tracing"}}) {
    const fs::path own_trace = account.home() / std::to_string(user.size());
    const Result result =
        run({inside + user +
             Arguments{account.built("bin/iwarp"), "run", "--trace", own_trace, "--", burst, "1"}});
    ASSERT_TRUE(result.succeeded()) << result;
    EXPECT_THAT(bursts_in(own_trace), ElementsAre("1"));
  }
  EXPECT_THAT(run(list).out, HasSubstr("no available recording session"));
}

// There the user's id is 0, and LTTng's file for that id is the real root's.
TEST(RecordingInAUserNamespace, WorksForAnOrdinaryUser) {
  const Account account = Account::ordinary();
  const std::string burst = test_program(account, "burst");
  ASSERT_TRUE(run({{burst, "1"}}).succeeded());
  const Result result = run(account.command(
      {"unshare", "-rn", account.built("bin/iwarp"), "run", "--trace", "trace", "--", burst, "7"}));
  ASSERT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(bursts_in(account.home() / "trace"), ElementsAre("7"));
}

}  // namespace
}  // namespace iwarp::test
