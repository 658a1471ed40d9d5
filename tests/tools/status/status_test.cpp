// `iwarp status` on programs that hang, and on those that do not.
#include <sys/wait.h>

#include <csignal>
#include <iwarp/iwarp.hpp>

#include "tests/tools/status/running.hpp"
#include "transport/status/messages.hpp"
#include "transport/system/user_socket.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

// As "cause: summary", once there are that many.
Arguments stalls_of(const Running& program, std::size_t expected) {
  Arguments stalls;
  EXPECT_TRUE(wait_until([&] {
    stalls.clear();
    for (const json status = program.status(); const json& stall : status.at("stalls"))
      stalls.push_back(stall.at("cause").get<std::string>() + ": " +
                       stall.at("summary").get<std::string>());
    return stalls.size() >= expected;
  }));
  return stalls;
}

std::string own_socket_name(const std::string& last_part) {
  return user_socket::prefix_for(status::kService) + std::to_string(getpid()) + '/' + last_part;
}

TEST_P(OnEitherDevice, StatusShowsAnIdleProgramAndNoStall) {
  const Running program{GetParam(), "idle"};
  json pairs;
  ASSERT_TRUE(wait_until([&] {
    pairs = program.listed("queue_pairs");
    return pairs.at(0).at("connected") == true && pairs.at(1).at("connected") == true;
  }));
  ASSERT_EQ(pairs.size(), 2);
  EXPECT_EQ(pairs[0].at("state"), "RTS");
  EXPECT_EQ(pairs[0].at("receives"), 0);
  EXPECT_EQ(pairs[1].at("receives"), 1);
  EXPECT_NE(pairs[0].at("connection"), pairs[1].at("connection"));

  const Result text = run_iwarp({"status", program.id()});
  EXPECT_TRUE(text.succeeded()) << text;
  EXPECT_THAT(text.out,
              AllOf(HasSubstr("hang (pid " + program.id() + ")\n  On " + GetParam() + "0"),
                    ContainsRegex("127.0.0.1:[0-9]+ +rdma_cm +0\n"), HasSubstr("OFFLOADED")));
}

// In a network namespace, where it meets no other test's.
TEST(Status, ListsEveryProgramIfNoneIsNamed) {
  const TemporaryDirectory scratch;
  const Result result =
      run({{"unshare", "-rn", "sh", "-ec", R"(ip link set lo up
      "$0" status
      mkfifo "$2"
      exec 3<>"$2"
      for device in iwarp roce; do "$0" run --device $device -- "$1" idle >&3 & read -r ready <&3; done
      "$0" status)",
            iwarp_command(), build_directory() / "tests/bin/hang", scratch / "fifo"}});
  EXPECT_THAT(result.out, AllOf(testing::StartsWith("No program"), HasSubstr("On iwarp0: "),
                                HasSubstr("On roce0: ")))
      << result;
}

TEST_P(OnEitherDevice, StatusNamesAReceiveThatWasNotPosted) {
  const Running program{GetParam(), "no-receive"};
  EXPECT_THAT(
      stalls_of(program, 2),
      ElementsAre(ContainsRegex("^no_receive_posted: A message .* which has no receive posted"),
                  ContainsRegex("^no_receive_posted: Request 42 \\(send\\) .* has no receive")));
  const json oldest = program.listed("queue_pairs").at(0).at("oldest_send");
  EXPECT_EQ(oldest.at("waits_for"), "peer_receive");
  EXPECT_GE(oldest.at("waiting_ms"), 1000);
  const Result text = run_iwarp({"status", program.id()});
  EXPECT_EQ(text.exit_code, 1);
  EXPECT_THAT(text.out, HasSubstr("Try: post a receive"));
}

TEST_P(OnEitherDevice, StatusNamesAPeerThatIsNotInRtrAtTheFirstCall) {
  const Running program{GetParam(), "peer-in-init"};
  const Result text = run_iwarp({"status", "--timeout-ms", "60000", program.id()});
  EXPECT_EQ(text.exit_code, 1) << text;
  EXPECT_THAT(text.out,
              ContainsRegex("peer_not_in_rtr: Request 42 .* of hang .* is in INIT, not in RTR"));
}

TEST_P(OnEitherDevice, StatusNamesAConnectionEventThatWasNotAcknowledged) {
  const Running program{GetParam(), "unacknowledged-cm-event"};
  EXPECT_THAT(stalls_of(program, 1),
              ElementsAre(ContainsRegex(
                  "^event_not_acknowledged: rdma_destroy_id .* RDMA_CM_EVENT_DISCONNECTED")));
  EXPECT_EQ(program.listed("unacknowledged_events").size(), 1);
}

TEST_P(OnEitherDevice, StatusNamesAPeerThatHasNamedAnother) {
  EXPECT_THAT(stalls_of({GetParam(), "peer-names-another"}, 1),
              ElementsAre(HasSubstr("peer_names_another: Request 42")));
}

TEST_P(OnEitherDevice, StatusNamesAPeerThatHasGoneWhileTheRetriesLast) {
  EXPECT_THAT(stalls_of({GetParam(), "peer-gone"}, 1),
              ElementsAre(ContainsRegex("^peer_gone: Request 42 .* has failed or gone")));
}

TEST(Status, NamesAQueuePairThatWasLeftInSqd) {
  EXPECT_THAT(stalls_of({"iwarp", "drained"}, 1), ElementsAre(HasSubstr("queue_pair_drained: ")));
}

TEST(Status, NamesACompletionEventThatWasNotAcknowledged) {
  EXPECT_THAT(stalls_of({"iwarp", "unacknowledged-cq-event"}, 1),
              ElementsAre(HasSubstr("event_not_acknowledged: ibv_destroy_cq")));
}

TEST_P(OnEitherDevice, StatusNamesARequestThatWasNotTaken) {
  const Running program{GetParam(), "request-not-taken", {"--timeout-ms", "600000"}};
  EXPECT_THAT(stalls_of(program, 2),
              ElementsAre(HasSubstr("peer_not_answering: "), HasSubstr("request_not_answered: ")));
}

TEST_P(OnEitherDevice, AForkedChildAnswersForItself) {
  const Running parent{GetParam(), "forked"};
  ASSERT_TRUE(parent.comes_to_say("child "));
  const std::string said = parent.out();
  const std::string child = std::to_string(std::stoi(said.substr(said.find("child ") + 6)));
  const json device =
      json::parse(run_iwarp({"status", "--json", child}).out)["processes"][0]["devices"];
  ASSERT_EQ(device.size(), 1);
  EXPECT_EQ(device[0].at("queue_pairs").size(), 1);
  EXPECT_EQ(device[0].at("connections").size(), 0);
  EXPECT_EQ(parent.listed("queue_pairs").size(), 2);
}

TEST(Status, ShowsEachDeviceOfTheCppApi) {
  const Listener first{Device{}, Address::parse("127.0.0.1:0")};
  const Listener second{Device{}, Address::parse("127.0.0.1:0")};
  const Result result = run_iwarp({"status", "--json", std::to_string(getpid())});
  const json devices = json::parse(result.out)["processes"][0]["devices"];
  Arguments addresses;
  for (const json& device : devices) {
    ASSERT_EQ(device.at("listeners").size(), 1);
    addresses.push_back(device["listeners"][0].at("local"));
  }
  EXPECT_THAT(addresses,
              testing::UnorderedElementsAre(first.local().to_string(), second.local().to_string()));
}

TEST(Status, SaysThatAProcessIsStoppedAndInjectsNothingIntoIt) {
  const Running program{"iwarp", "idle"};
  program.send(SIGSTOP);
  siginfo_t stop;
  ASSERT_EQ(waitid(P_PID, program.pid(), &stop, WSTOPPED | WNOWAIT), 0);
  // More often than its backlog holds.
  for (int call = 0; call < 70; ++call)
    ASSERT_EQ(program.status().at("stalls").at(0).at("cause"), "process_stopped");
  EXPECT_THAT(program.fault("reset"), is_complaint_about("is stopped"));
  program.send(SIGCONT);
  // Until it has emptied its backlog, it counts as not answering.
  ASSERT_TRUE(wait_until([&] { return program.status().at("stalls").empty(); }));
  EXPECT_EQ(program.listed("queue_pairs").at(0).at("state"), "RTS");
}

TEST(Status, GivesUpOnAProcessThatDoesNotAnswer) {
  const Descriptor deaf{user_socket::open_socket()};
  ASSERT_TRUE(user_socket::listen(deaf, own_socket_name("deaf"), 8));
  const std::string own = std::to_string(getpid());
  const Result result = run_iwarp({"status", "--timeout-ms", "20", own});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, HasSubstr("process_not_answering"));
  EXPECT_THAT(run_iwarp({"fault", "--timeout-ms", "20", own, "reset"}),
              is_complaint_about("did not answer"));
}

std::string socket_of(const Running& program) {
  const std::string prefix = user_socket::prefix_for(status::kService) + program.id() + '/';
  return prefix + *user_socket::names_after(prefix).begin();
}

TEST(Status, DropsTheFaultOfACommandThatHasGivenUp) {
  const Running program{"iwarp", "idle"};
  program.send(SIGSTOP);
  siginfo_t stop;
  ASSERT_EQ(waitid(P_PID, program.pid(), &stop, WSTOPPED | WNOWAIT), 0);
  user_socket::Call{socket_of(program), "asking"}.ask(status::encode(status::Request{"reset"}));
  program.send(SIGCONT);
  EXPECT_EQ(program.listed("queue_pairs").at(0).at("state"), "RTS");
}

TEST(Status, RefusesAQuestionThatItCannotReadAndGoesOn) {
  const Running program{"iwarp", "idle"};
  const user_socket::Call silent{socket_of(program), "asking"};
  const user_socket::Call call{socket_of(program), "asking"};
  call.ask(std::as_bytes(std::span{"nonsense"}));
  const auto reply =
      status::decode_reply(call.answer(std::chrono::steady_clock::now() + kPatience));
  EXPECT_THAT(reply.value_or(status::Reply{}).refusal, HasSubstr("another release"));
  EXPECT_EQ(program.listed("queue_pairs").size(), 2);
}

TEST(Status, AnswersNoOtherUser) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root, to be two users";
  const Running program{"iwarp", "idle"};
  const Account other = Account::ordinary();
  EXPECT_THAT(run(other.iwarp({"fault", program.id(), "reset"})),
              is_complaint_about("another user"));

  // Nor does the program rely on the command's check.
  const AbstractSocketName name{socket_of(program)};
  const Descriptor connection{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  constexpr uid_t kNobody = 65534;
  ASSERT_EQ(seteuid(kNobody), 0);
  const int connected = ::connect(connection.get(), name.get(), name.size());
  ASSERT_EQ(seteuid(0), 0);
  ASSERT_EQ(connected, 0);
  const std::vector<std::byte> question = status::encode(status::Request{});
  ::send(connection.get(), question.data(), question.size(), MSG_NOSIGNAL);
  shutdown(connection.get(), SHUT_WR);
  std::vector<std::byte> answer;
  EXPECT_LE(user_socket::read_some(connection, answer), 0);
}

TEST(Status, FindsNoSocketInAProcessThatUsesNoRdma) {
  const Running program{Arguments{}, Arguments{"sh", "-c", "echo ready; exec sleep 600"}};
  ASSERT_TRUE(program.comes_to_say("ready"));
  EXPECT_THAT(run_iwarp({"status", program.id()}), is_complaint_about("has made no queue pair"));
  EXPECT_THAT(run_iwarp({"status", "2147483647"}), is_complaint_about("there is no process"));
  EXPECT_THAT(run_iwarp({"status", "0"}), is_complaint_about("PID"));
}

}  // namespace
}  // namespace iwarp::test
