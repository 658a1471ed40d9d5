// `iwarp fault` on programs that are running.
#include <nlohmann/json.hpp>

#include "tests/support/ports.hpp"
#include "tests/tools/status/running.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Of the scene `chatter`, whose queue pairs are a sender's, a receiver's, and those two again.
std::string queue_pair(const Running& program, int index) {
  return program.listed("queue_pairs").at(index).at("number").dump();
}

void await_connections(const Running& program) {
  ASSERT_TRUE(wait_until([&] {
    const json pairs = program.listed("queue_pairs");
    return !pairs.empty() && std::ranges::all_of(pairs, [](const json& pair) {
      return pair.at("connected") == true && pair.at("state") == "RTS";
    });
  }));
}

void inject(const Running& program, const std::string& spec, const std::string& effect) {
  const Result result = program.fault(spec);
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_EQ(result.out, spec + ": " + effect + '\n');
}

void expect_only_the_second_pair_to_end(const Running& program, const std::string& how) {
  EXPECT_TRUE(program.comes_to_say("pair 1: " + how)) << program.out();
  EXPECT_EQ(program.listed("queue_pairs").at(0).at("state"), "RTS");
  EXPECT_THAT(program.out(), testing::Not(HasSubstr("pair 0")));
}

TEST_P(OnEitherDevice, AFaultEndsARunningPerftest) {
  for (const auto& [spec, complaint] :
       {std::pair{"complete send with IBV_WC_REM_ACCESS_ERR", "Failed status 10"},
        {"reset", "Failed status"}}) {
    const std::uint16_t port = free_port();
    const Arguments options{"--device", GetParam()};
    const Arguments perftest{"ib_write_bw", "-F", "-D", "600", "-p", std::to_string(port)};
    const Running server{options, perftest};
    ASSERT_TRUE(wait_until_listening(port)) << server.out() << server.err();
    Running client{options, perftest + Arguments{"127.0.0.1"}};
    ASSERT_TRUE(wait_until([&] {
      return run_iwarp({"status", "--json", client.id()}).out.find(R"("operation":"write")") !=
             std::string::npos;
    })) << client.out()
        << client.err();

    const Result injected = client.fault(spec);
    EXPECT_TRUE(injected.succeeded()) << injected;
    const Result ended = client.wait();
    EXPECT_GT(ended.exit_code, 0) << ended;
    EXPECT_THAT(ended.err, HasSubstr(complaint));
  }
}

TEST_P(OnEitherDevice, AFaultCompletesTheSendOfOneQueuePair) {
  const Running program{GetParam(), "chatter"};
  inject(program,
         "complete send with IBV_WC_RNR_RETRY_EXC_ERR request 3 qp " + queue_pair(program, 2),
         "set");
  expect_only_the_second_pair_to_end(program, "send: RNR retry counter exceeded");
  const json failed = program.listed("queue_pairs").at(2);
  EXPECT_EQ(failed.at("state"), "ERR");
  EXPECT_EQ(failed.at("failure"), "IBV_WC_RNR_RETRY_EXC_ERR");
}

TEST_P(OnEitherDevice, AFaultCompletesTheReceiveAtOnePort) {
  const Running program{GetParam(), "chatter"};
  const json sender = program.listed("queue_pairs").at(2);
  const std::string listener = sender.at(GetParam() == "roce" ? "cm_peer" : "peer");
  inject(program,
         "complete receive with IBV_WC_LOC_LEN_ERR port " + listener.substr(listener.find(':') + 1),
         "set");
  expect_only_the_second_pair_to_end(program, "send: remote operation error");
  EXPECT_EQ(program.listed("queue_pairs").at(3).at("failure"), "IBV_WC_LOC_LEN_ERR");
}

// The scene `chatter`, once its four queue pairs' connections have settled on that way.
struct Chatter : Running {
  Chatter(const std::string& device, bool shares_memory)
      : Running{device,
                "chatter",
                {"--crc", shares_memory ? "--shared-memory" : "--no-shared-memory"}} {
    await_connections(*this);
    EXPECT_TRUE(!shares_memory || wait_until([&] {
      return std::ranges::count_if(listed("connections"), [](const json& connection) {
               return connection.at("shared_memory") == true;
             }) == 4;
    }));
  }
};

TEST_P(OnEitherDevice, AFaultEndsOneConnectionThatIsInUse) {
  for (const auto& [action, shares_memory] : {std::pair{"reset", false},
                                              {"reset after 5ms", true},
                                              {"close now", true},
                                              {"terminate 1/2/2", false},
                                              {"terminate", true},
                                              {"bad-crc", false}}) {
    SCOPED_TRACE(action);
    const Chatter program{GetParam(), shares_memory};
    const Result result = program.fault(action + (" qp " + queue_pair(program, 2)));
    EXPECT_THAT(result.out, HasSubstr(" 1 connection")) << result;
    expect_only_the_second_pair_to_end(program, "");
  }
}

TEST(Fault, SaysThatSharedMemoryHasNoCrcToSpoil) {
  EXPECT_EQ(Chatter("iwarp", true).fault("bad-crc").exit_code, 1);
}

TEST_P(OnEitherDevice, SilenceStallsAConnectionThatIsInUse) {
  // At the sender, and then at the receiver.
  for (const auto& [index, cause] : {std::pair{0, "injected_fault"}, {1, "peer_not_answering"}}) {
    for (const bool shares_memory : {false, true}) {
      const Chatter program{GetParam(), shares_memory};
      inject(program, "silence qp " + queue_pair(program, index), "injected into 1 connection");
      json stalls;
      ASSERT_TRUE(wait_until([&] { return !(stalls = program.status().at("stalls")).empty(); }));
      EXPECT_EQ(stalls.at(0).at("cause"), cause);
    }
  }
}

TEST(Fault, DelaysAConnectionThatIsInUseAndLosesNothing) {
  for (const bool shares_memory : {false, true}) {
    const Chatter program{"iwarp", shares_memory};
    inject(program, "delay 50ms", "injected into 4 connections");
    // Only a program that goes on gets that far.
    inject(program,
           "complete send with IBV_WC_LOC_PROT_ERR request 20 qp " + queue_pair(program, 2), "set");
    expect_only_the_second_pair_to_end(program, "send: local protection error");
  }
}

TEST(Fault, FailsACallOfTheDataPath) {
  const Running program{"iwarp", "chatter"};
  inject(program, "fail ibv_post_send with EIO qp " + queue_pair(program, 2), "set");
  expect_only_the_second_pair_to_end(program, "cannot post: EIO");
}

TEST_P(OnEitherDevice, AFaultTakesThePortDown) {
  const Running program{GetParam(), "chatter"};
  inject(program, "port-down", "injected");
  EXPECT_TRUE(program.comes_to_say("pair 0: ")) << program.out();
  EXPECT_TRUE(program.comes_to_say("pair 1: ")) << program.out();
}

TEST(Fault, AppliesToConnectionsToComeOnlyIfItSaysWhen) {
  const std::uint16_t port = free_port();
  const Running server{Arguments{}, rping("-s", port) + Arguments{"-P"}};
  ASSERT_TRUE(wait_until_listening(port));
  const auto ping = [&] { return run_iwarp(Arguments{"run", "--"} + rping("-c", port)); };

  const Result at_once = server.fault("reset");
  EXPECT_EQ(at_once.exit_code, 1);
  EXPECT_THAT(at_once.err, HasSubstr("no open connection"));
  inject(server, "reject on MPAREQ_RCVD peer 192.0.2.1",
         "set for 0 connections, and for those to come");
  EXPECT_TRUE(ping().succeeded());

  EXPECT_TRUE(server.fault("reject on MPAREQ_RCVD peer 127.0.0.1 port " + std::to_string(port))
                  .succeeded());
  EXPECT_THAT(ping().err, HasSubstr("RDMA_CM_EVENT_REJECTED"));
}

TEST_P(OnEitherDevice, AFaultGivenAtTheStartFindsItsConnectionByPort) {
  for (const char* spec :
       {"reset after 4 messages", "complete send with IBV_WC_RETRY_EXC_ERR request 2"}) {
    for (const bool is_its_port : {false, true}) {
      const std::uint16_t port = free_port();
      const Running server{Arguments{"--device", GetParam()}, rping("-s", port)};
      ASSERT_TRUE(wait_until([&] {
        return run_iwarp({"status", server.id()}).out.find(":" + std::to_string(port) + ' ') !=
               std::string::npos;
      }));
      const std::string fault = spec + (" port " + std::to_string(is_its_port ? port : 1));
      const Result client =
          run_iwarp(Arguments{"run", "--device", GetParam(), "--fault", fault, "--"} +
                    rping("-c", port) + Arguments{"-v"});
      EXPECT_EQ(client.out.find("rdma-ping-2") == std::string::npos, is_its_port)
          << fault << client;
    }
  }
}

TEST(Fault, IsRefusedWholeIfAPartIsWrong) {
  const Running program{"iwarp", "idle"};
  const Result wrong = program.fault("reset; close port 0");
  EXPECT_EQ(wrong.exit_code, 2);
  EXPECT_THAT(wrong.err, HasSubstr("expected a port"));
  EXPECT_THAT(program.fault("reset; drop SYN"), is_complaint_about("--handshake segment"));
  EXPECT_THAT(program.fault(std::string(20'000, ' ') + "reset"), is_complaint_about("at most"));
  EXPECT_EQ(program.listed("queue_pairs").at(0).at("state"), "RTS");
}

}  // namespace
}  // namespace iwarp::test
