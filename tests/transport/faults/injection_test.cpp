// Each fault in each state that it can be injected in: what the program is told, and the verdict.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"
#include "trace/format.hpp"
#include "transport/faults/spec.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

struct Trial {
  const char* fault;
  const char* outcome;
  const char* told;  // a regular expression for the program's output
  const char* mode = "";
  const char* helper = nullptr;  // a second fault, to get to the state
};

constexpr const char* kClientIsReset = "client: REJECTED -104";
constexpr const char* kClientGivesUp = "client: UNREACHABLE -110";
constexpr const char* kBothAreTold = "(client|server): DISCONNECTED.*(client|server): DISCONNECTED";
constexpr const char* kAllIsWell = "DISCONNECTED.*DISCONNECTED.*server: 5 messages";
constexpr const char* kCrossFins = "delay 100ms on FIN_WAIT1";

// clang-format off
const Trial kTrials[] = {
  {"reset on INITED",               "reset",    kClientIsReset},
  {"reset on SYN_SENT",             "reset",    kClientIsReset},
  {"reset on ONE_SIDE_ESTABLISHED", "reset",    kClientIsReset},
  {"reset on MPAREQ_SENT",          "reset",    kClientIsReset},
  {"reset on MPAREJ_RECVD",         "rejected", "client: REJECTED 28", "reject"},
  {"reset on LISTENING",            "reset",    kClientIsReset},
  {"reset on SYN_RCVD",             "reset",    kClientIsReset},
  {"reset on ESTABLISHED",          "reset",    kClientIsReset},
  {"reset on MPAREQ_RCVD",          "reset",    "server: rdma_accept ECONNRESET"},
  {"reset on ACCEPTING",            "reset",    "server: CONNECT_ERROR -104"},
  {"reset on OFFLOADED connection 2", "reset",  "server: ESTABLISHED.*server: DISCONNECTED"},
  {"reset on FIN_WAIT1",            "closed",   kAllIsWell},
  {"reset on FIN_WAIT2",            "closed",   kAllIsWell},
  {"reset on CLOSE_WAIT",           "closed",   kAllIsWell},
  {"reset on LAST_ACK",             "closed",   kAllIsWell},
  {"reset on TIME_WAIT",            "closed",   kAllIsWell},
  {"reset on CLOSING",              "closed",   kAllIsWell, "both", kCrossFins},

  {"close on SYN_SENT",             "reset",    kClientIsReset},
  {"close on MPAREQ_SENT",          "reset",    kClientIsReset},
  {"close on ESTABLISHED",          "reset",    kClientIsReset},
  {"close on MPAREQ_RCVD",          "reset",    "server: rdma_accept ECONNRESET"},
  {"close on ACCEPTING",            "reset",    "server: CONNECT_ERROR -104"},
  {"close on OFFLOADED connection 2", "closed", "server: ESTABLISHED.*server: DISCONNECTED"},

  {"reject on MPAREQ_RCVD",         "rejected", "^client: REJECTED 28"},
  {"reject on LISTENING",           "rejected", "^client: REJECTED 28"},
  {"reject on MPAREQ_SENT",         "rejected", "client: REJECTED 28"},

  {"silence on INITED",             "timed_out", kClientGivesUp},
  {"silence on ONE_SIDE_ESTABLISHED", "timed_out", kClientGivesUp},
  {"silence on ESTABLISHED",        "timed_out", kClientGivesUp},
  {"silence on MPAREQ_RCVD",        "timed_out", kClientGivesUp},
  {"silence on OFFLOADED connection 1", "timed_out", "server: UNREACHABLE -110", "", "close after 1s connection 1"},
  {"delay 2s on ACCEPTING",         "timed_out", kClientGivesUp},

  {"reset after 3 messages connection 2",   "reset",  "DISCONNECTED.*server: 3 messages"},
  {"reset after 10 bytes connection 2",     "reset",  "DISCONNECTED.*server: 2 messages"},
  {"close after 4 messages connection 2",   "closed", "DISCONNECTED.*server: 4 messages"},
  {"bad-crc after 3 messages connection 1", "terminated", "DISCONNECTED.*server: 3 messages"},
  {"terminate 1/2/2 after 2 messages connection 1", "terminated", "DISCONNECTED.*server: 2 messages"},
  {"terminate on OFFLOADED connection 2",   "terminated", kBothAreTold},

  {"fail rdma_connect with EIO",    "local_error", "failed: Input/output error"},
  {"fail ibv_reg_mr call 2",        "local_error", "failed: Cannot allocate memory"},
  {"fail ibv_post_send with EINVAL call 3", "closed", "CONNECT_RESPONSE.*failed: Invalid argument"},

  {"port-down after 2 messages for 1s connection 2", "unreachable",
   "DISCONNECTED.*device: port error.*port: down.*DISCONNECTED.*DISCONNECTED.*server: 5 messages", "again"},
  {"remove after 2 messages for 1s connection 2", "local_error",
   "client: DEVICE_REMOVAL.*device: local catastrophic error\nport: \n.*server: 5 messages", "again"},
};

// Where the segment link differs from the kernel link. A reset that answers a SYN is a refusal.
const Trial kSegmentTrials[] = {
  {"reset on SYN_SENT",             "reset",     kClientIsReset},
  {"reset on SYN_RCVD",             "reset",     "client: REJECTED"},
  {"reset on ACCEPTING",            "reset",     "server: CONNECT_ERROR -104"},
  {"close on ESTABLISHED",          "reset",     kClientIsReset},
  {"close on ACCEPTING",            "reset",     "server: CONNECT_ERROR -104"},
  {"reject on SYN_RCVD",            "rejected",  "^client: REJECTED 28"},
  {"silence on SYN_RCVD",           "timed_out", kClientGivesUp},
  {"silence on LISTENING",          "timed_out", kClientGivesUp},
  {"drop SYN times 100",            "timed_out", kClientGivesUp},
  {"drop SYN_ACK times 100",        "timed_out", kClientGivesUp},
  {"drop MPA times 100 connection 2", "timed_out", kClientGivesUp},
  {"bad-crc after 3 messages connection 1", "terminated", "DISCONNECTED.*server: 3 messages"},
};
// clang-format on

const Arguments kInOwnNetwork{"unshare", "-rn", "sh", "-c", R"(ip link set lo up && exec "$@")",
                              "sh"};

struct Played {
  std::string out;
  json connections;
};

Played play(const Arguments& options, const Arguments& program, const Arguments& wrapper = {}) {
  const TemporaryDirectory trace;
  const Result result = run({wrapper + Arguments{iwarp_command(), "run", "--trace", trace.path()} +
                             options + Arguments{"--"} + program});
  EXPECT_GE(result.exit_code, 0) << result;
  const Result report = run({{iwarp_command(), "explain", "--json", trace.path()}});
  return {result.out, json::parse(report.out).at("connections")};
}

Arguments converse(const char* mode = "") {
  return {build_directory() / "tests/bin/converse", mode};
}

void expect_trial(const Trial& trial, Arguments options, const Arguments& wrapper = {}) {
  options = options + Arguments{"--fault", trial.fault};
  if (trial.helper != nullptr) options = options + Arguments{"--fault", trial.helper};
  if (trial.outcome == std::string{"timed_out"})
    options = options + Arguments{"--timeout-ms", "600"};
  const auto [out, connections] = play(options, converse(trial.mode), wrapper);
  SCOPED_TRACE(connections.dump(1));
  EXPECT_THAT(out, ContainsRegex(trial.told));
  ASSERT_FALSE(connections.empty());
  EXPECT_EQ(connections[0].at("cause"), "injected_fault");
  EXPECT_EQ(connections[0].at("outcome"), trial.outcome);
  EXPECT_THAT(connections[0].at("summary").get<std::string>(), HasSubstr(trial.fault));
}

std::string name_of(const testing::TestParamInfo<Trial>& trial) {
  std::string name = trial.param.fault;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

using OnTheKernelLink = testing::TestWithParam<Trial>;
TEST_P(OnTheKernelLink, ReachTheProgramAndTheVerdict) { expect_trial(GetParam(), {}); }
INSTANTIATE_TEST_SUITE_P(Faults, OnTheKernelLink, testing::ValuesIn(kTrials), name_of);

using OnTheSegmentLink = testing::TestWithParam<Trial>;
TEST_P(OnTheSegmentLink, ReachTheProgramAndTheVerdict) {
  expect_trial(GetParam(), {"--handshake", "segment"}, kInOwnNetwork);
}
INSTANTIATE_TEST_SUITE_P(Faults, OnTheSegmentLink, testing::ValuesIn(kSegmentTrials), name_of);

TEST(Faults, ThatLoseOrDoubleOneSegmentOfEachKindAreGotOver) {
  for (const std::string action : {"drop ", "duplicate "}) {
    Arguments options{"--handshake", "segment"};
    for (const char* segment : {"SYN", "SYN_ACK", "ACK", "MPA"}) {
      options = options + Arguments{"--fault", action + segment};
    }
    const auto [out, connections] = play(options, converse(), kInOwnNetwork);
    EXPECT_THAT(out, ContainsRegex(kAllIsWell));
    ASSERT_EQ(connections.size(), 1);
    EXPECT_EQ(connections[0].at("cause"), "closed");
    EXPECT_THAT(connections[0].at("notes").dump(), HasSubstr(action + "SYN_ACK"));
  }
}

TEST(Faults, HaveATrialForEveryStateThatTakesOne) {
  for (std::size_t index = 0; index < cm::kStateCount; ++index) {
    const std::string spec = std::string{"reset on "} + trace::parse_cm_state(cm::State(index));
    if (std::ranges::none_of(kTrials, [&](const Trial& trial) {
          return std::string_view{trial.fault}.starts_with(spec);
        })) {
      for (const char* action : {"reset", "close", "reject", "silence", "delay 1s", "remove"}) {
        EXPECT_ANY_THROW(faults::parse_specs(action + spec.substr(std::strlen("reset")))) << spec;
      }
    }
  }
}

TEST(Faults, ThatOnlyDelayLoseNothingAndLeaveANote) {
  Arguments options{"--markers"};
  for (const char* when : {"on INITED", "on MPAREQ_RCVD", "on OFFLOADED", "after 2 messages",
                           "on CLOSE_WAIT", "on FIN_WAIT1"}) {
    options = options + Arguments{"--fault", std::string{"delay 20ms "} + when};
  }
  const auto [out, connections] = play(options, converse());
  EXPECT_THAT(out, ContainsRegex(kAllIsWell));
  ASSERT_EQ(connections.size(), 1);
  EXPECT_EQ(connections[0].at("cause"), "closed");
  EXPECT_THAT(connections[0].at("notes").dump(), HasSubstr("'delay 20ms after 2 messages'"));
}

// Large messages, and a stream that fills.
TEST(Faults, WorkOnAStockProgram) {
  const std::uint16_t port = free_port();
  const Arguments rping{"rping", "-a",    "127.0.0.1", "-p", std::to_string(port),
                        "-S",    "60000", "-V",        "-v"};
  Process server{{Arguments{iwarp_command(), "run", "--"} + rping + Arguments{"-s"}}};
  ASSERT_TRUE(wait_until_listening(port));
  // A round has four Sends, a Read Request, its response and a Write.
  const auto [out, connections] =
      play({"--fault", "reset after 71 messages"}, rping + Arguments{"-c", "-C", "100"});
  EXPECT_THAT(out, HasSubstr("rdma-ping-9:"));
  EXPECT_THAT(out, testing::Not(HasSubstr("rdma-ping-10:")));
  EXPECT_EQ(connections.at(0).at("cause"), "injected_fault");
}

TEST(Faults, TakeThePortDownByTheClock) {
  const Process watch{
      {{iwarp_command(), "run", "--fault", "port-down after 1s for 50ms", "--", "ibv_asyncwatch"}}};
  EXPECT_TRUE(wait_until([&] { return watch.out().find("PORT_ACTIVE") != std::string::npos; }));
  EXPECT_THAT(watch.out(), ContainsRegex("IBV_EVENT_PORT_ERR.*IBV_EVENT_PORT_ACTIVE"));
}

TEST(Faults, ThatAreWrongKeepTheProgramFromStarting) {
  const Result result =
      run({{iwarp_command(), "run", "--fault", "reset on SYN_SNT", "--", "echo", "started"}});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("\n  reset on SYN_SNT\n           ^^^^^^^\n"));
  EXPECT_THAT(run({{iwarp_command(), "run", "--fault", "drop SYN", "--", "true"}}).err,
              HasSubstr("needs --handshake segment"));
}

}  // namespace
}  // namespace iwarp::test
