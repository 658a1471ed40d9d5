// Captures of Linux's Soft-RoCE with known causes: as they are, wrapped, and with a capture's
// flaws.
#include <random>

#include "tests/support/files.hpp"
#include "tests/tools/captures/roce_packets.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;

struct RxeSample {
  const char* file;
  const char* outcome;
  const char* cause;
  const char* says;  // in the summary or the notes
  Json messages;
  int retransmitted = 0;
  std::size_t connections = 1;

  bool is_healthy() const { return cause == std::string{"open"} || cause == std::string{"closed"}; }
};

std::vector<RxeSample> rxe_samples() {
  return {
      {"rping.pcap", "closed", "closed", "initiator closed", counts(12, 3, 3, 3)},
      {"six-connections.pcap", "closed", "closed", "responder closed", counts(4, 0, 0, 0), 0, 6},
      {"no-listener.pcap", "refused", "nothing_listening", "7174.*RDMA_CM_EVENT_REJECTED.* 8"},
      {"no-answer.pcap", "timed_out", "peer_silent", "16 times.*RDMA_CM_EVENT_UNREACHABLE"},
      {"rejected.pcap", "rejected", "rejected", "28 .consumer reject.*0x00000800"},
      {"bad-rkey.pcap", "terminated", "remote_access_error",
       "Write of 64 bytes.*rkey 0xda050000.*IBV_WC_REM_ACCESS_ERR", counts(0, 1, 0, 0)},
      {"short-receive.pcap", "terminated", "remote_operation_error",
       "Send of 64 bytes.*IBV_WC_REM_OP_ERR", counts(1, 0, 0, 0)},
      {"no-receive.pcap", "terminated", "receiver_not_ready", "IBV_WC_RNR_RETRY_EXC_ERR",
       counts(1, 0, 0, 0)},
      {"late-receive.pcap", "open", "open", "61 RNR NAKs.*recovered", counts(1, 0, 0, 0), 61},
      {"wrong-qpn.pcap", "timed_out", "no_answer",
       "8192 bytes.* 6 times.*IBV_WC_RETRY_EXC_ERR.*queue pair number.*MTU", counts(0, 1, 0, 0),
       40},
      {"wrong-psn.pcap", "timed_out", "psn_mismatch", "PSN 16777215.*IBV_WC_RETRY_EXC_ERR",
       counts(1, 0, 0, 0), 80},
      {"peer-destroyed.pcap", "timed_out", "peer_stopped_answering", "IBV_WC_RETRY_EXC_ERR",
       counts(0, 2, 0, 0), 40},
      {"packet-loss.pcap", "open", "open", "10 packets.*2 sequence NAKs.*recovered",
       counts(0, 20, 0, 0), 10},
  };
}

std::string name_of_sample(const testing::TestParamInfo<RxeSample>& sample) {
  return identifier_from(sample.param.file);
}

void expect_verdict(const RxeSample& sample, const Json& connections) {
  ASSERT_EQ(connections.size(), sample.connections) << connections;
  for (const Json& connection : connections) {
    EXPECT_EQ(connection.at("outcome"), sample.outcome);
    EXPECT_EQ(connection.at("cause"), sample.cause);
    EXPECT_EQ(connection.at("failed"), !sample.is_healthy());
    EXPECT_EQ(connection.at("messages"), sample.messages);
    EXPECT_EQ(connection.at("retransmitted"), sample.retransmitted);
    EXPECT_THAT(connection.at("summary").dump() + notes_of(connection), ContainsRegex(sample.says));
  }
}

class RxeCapture : public testing::TestWithParam<RxeSample> {
 protected:
  const RxeSample& sample = GetParam();
  const Capture capture = rxe_capture(sample.file);
};

TEST_P(RxeCapture, GetsItsVerdict) {
  const Result result = explain_file(rxe_file(sample.file));
  EXPECT_EQ(result.exit_code, sample.is_healthy() ? 0 : 1) << result;
  expect_verdict(sample, connections_in(result));
  const Json connection = connections_in(result).at(0);
  EXPECT_EQ(connection.at("transport"), "roce");
  EXPECT_THAT(connection.at("initiator").get<std::string>(), testing::StartsWith("192.0.2.2"));
  EXPECT_EQ(connection.at("mpa"), nullptr);
  EXPECT_EQ(connection.at("terminate"), nullptr);
}

TEST_P(RxeCapture, GetsItInAnyWrapping) {
  for (const Wrapping& wrap : wrappings()) {
    SCOPED_TRACE(wrap.name);
    const Json connections = diagnoses_of({wrap(capture)});
    expect_verdict(sample, connections);
    const bool is_native = wrap.link_type == 197 || wrap.link_type == 247;
    EXPECT_EQ(connections.at(0).at("transport"), is_native ? "infiniband" : "roce");
  }
}

TEST_P(RxeCapture, GetsItFromPacketsSeenTwice) {
  for (const Capture& once : {capture, wrapping("ipv6")(capture)}) {
    expect_verdict(sample, diagnoses_of({interleaved(once, delayed(once, 20us))}));
  }
}

TEST_P(RxeCapture, IsOneStoryWithACaptureByAnotherClock) {
  for (const std::chrono::microseconds offset : {30us, 3'600'000'000us}) {
    expect_verdict(sample, diagnoses_of({capture, delayed(capture, offset)}));
  }
}

TEST_P(RxeCapture, FailsOrNotWhereverTheFileWasRotated) {
  const Capture roce = only_roce(capture);
  const std::size_t size = roce.packets.size();
  for (std::size_t cut = 1; cut < size; cut += 1 + size / 12) {
    const Json connections = diagnoses_of({roce.without(cut, size), roce.without(0, cut)});
    SCOPED_TRACE(std::to_string(cut) + connections.dump());
    if (sample.is_healthy()) {
      for (const Json& connection : connections) EXPECT_EQ(connection.at("failed"), false);
    } else {
      EXPECT_TRUE(std::ranges::any_of(connections,
                                      [](const Json& one) { return one.at("failed") == true; }));
    }
    // A request in one file and its answer in the next may leave two pieces.
    if (sample.retransmitted == 0 && (sample.is_healthy() || sample.messages.is_null())) {
      expect_verdict(sample, connections);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, RxeCapture, testing::ValuesIn(rxe_samples()), name_of_sample);

class HealthyRxeCapture : public testing::TestWithParam<const char*> {
 protected:
  static void expect_no_alarm(const Capture& capture) {
    for (const Json& connection : diagnoses_of({capture})) {
      EXPECT_EQ(connection.at("failed"), false) << connection;
    }
  }

  const Capture capture = Capture::read(source_directory() / "tests/tools/captures" / GetParam());
};

TEST_P(HealthyRxeCapture, GivesNoAlarmAtAnySnapLength) {
  for (const std::size_t length : {42, 54, 55, 58, 64, 68, 74, 75, 96, 128, 200}) {
    SCOPED_TRACE(length);
    expect_no_alarm(capture.snapped(length));
  }
}

TEST_P(HealthyRxeCapture, GivesNoAlarmWhereverItStarts) {
  const std::size_t size = capture.packets.size();
  for (std::size_t first = 1; first < size; first += 1 + size / 150) {
    SCOPED_TRACE(first);
    expect_no_alarm(capture.without(0, first));
  }
}

TEST_P(HealthyRxeCapture, GivesNoAlarmWhicheverPacketsItDrops) {
  std::mt19937 random{1};
  for (unsigned round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    expect_no_alarm(only(capture, [&](const Packet&) { return random() % 100 >= 1 + round / 2; }));
  }
}

TEST_P(HealthyRxeCapture, GivesNoAlarmInOneDirection) {
  const bool is_ipv6 = load_be<std::uint16_t>(capture.packets.front().bytes, 12) == 0x86DD;
  for (const std::uint8_t host : std::array<std::uint8_t, 2>{2, 3}) {
    const Capture half = only(capture, [&](const Packet& packet) {
      return load_be<std::uint8_t>(packet.bytes, kIpAt + (is_ipv6 ? 23 : 15)) == host;
    });
    EXPECT_FALSE(diagnoses_of({half}).empty());
    expect_no_alarm(half);
    expect_no_alarm(only_roce(half));
  }
}

INSTANTIATE_TEST_SUITE_P(, HealthyRxeCapture,
                         testing::Values("rxe/rping.pcap", "rxe/six-connections.pcap",
                                         "rxe/late-receive.pcap", "rxe/packet-loss.pcap",
                                         "rxe-pairs/lossy-read/client.pcap",
                                         "rxe-pairs/lossy-write/server.pcap"),
                         [](const auto& file) {
                           return identifier_from(file.param) + '_' + std::to_string(file.index);
                         });

TEST(RxeFlaws, LeaveAConnectionInOnePiece) {
  const Capture rping = rxe_capture("rping.pcap");
  for (const std::size_t length : {96, 128}) {
    const Json connections = diagnoses_of({rping.snapped(length)});
    ASSERT_EQ(connections.size(), 1) << connections;
    EXPECT_EQ(connections[0].at("messages"), counts(12, 3, 3, 3));
  }
  EXPECT_EQ(connection_in(only_from(rping, 2)).at("messages"), counts(6, 0, 0, 3));
  EXPECT_EQ(connection_in(only_from(rping, 3)).at("messages"), counts(6, 3, 3, 0));
  EXPECT_EQ(connection_in(rping.without(0, 3)).at("outcome"), "closed");
  EXPECT_THAT(evidence_in(only_from(rping, 2)).gaps.flaws,
              testing::ElementsAre(testing::HasSubstr("only one direction")));
}

TEST(RxePair, ShowsThatThePathDropsLargePackets) {
  for (const char* input : {"mtu/client.pcap", "mtu/server.pcap", "mtu"}) {
    const Json connection = connection_in(explain_file(rxe_pair(input)));
    EXPECT_EQ(connection.at("cause"), "packet_lost") << input;
    EXPECT_THAT(connection.at("summary").dump(), ContainsRegex("PSN 89457.*large packets"));
  }
  EXPECT_THAT(notes_of(connection_in(explain_file(rxe_pair("mtu")))),
              ContainsRegex("client.pcap has 379 packets.*server.pcap has 126"));
}

TEST(RxePair, CountsEachMessageOnceDespiteLoss) {
  for (const auto& [run, messages] : {std::pair{"lossy-read", counts(0, 0, 20, 20)},
                                      std::pair{"lossy-write", counts(0, 20, 0, 0)}}) {
    for (const char* place : {"client.pcap", "server.pcap", ""}) {
      const Result result = explain_file(rxe_pair(run) / place);
      EXPECT_EQ(result.exit_code, 0) << result;
      ASSERT_EQ(connections_in(result).size(), 3) << result;
      for (const Json& connection : connections_in(result)) {
        EXPECT_EQ(connection.at("messages"), messages) << run << place;
        // As perftest printed them.
        EXPECT_EQ(connection.at("queue_pairs").at("initiator"),
                  connection.at("queue_pairs").at("responder"));
        EXPECT_THAT(notes_of(connection), testing::HasSubstr("recovered"));
      }
    }
  }
}

TEST(RxePair, MergesWithTheTracesOfBothPrograms) {
  const Json connections = connections_in(explain_file(rxe_pair("rping6")));
  ASSERT_EQ(connections.size(), 2) << connections;
  EXPECT_THAT(connections[0].at("summary").dump(), ContainsRegex("reason 8.*rping.221"));
  EXPECT_EQ(connections[1].at("responder"), "[2001:db8::3]:7174");
  EXPECT_EQ(connections[1].at("transport"), "roce");
  EXPECT_EQ(connections[1].at("messages"), counts(12, 3, 3, 3));
  EXPECT_EQ(connections[1].at("summary"),
            "The initiator rping[264] closed the connection in order.");

  // The three clocks are a quarter of a second apart from one to the next.
  const Result steps = run({{iwarp_command(), "explain", "--connection", "2", rxe_pair("rping6")}});
  EXPECT_THAT(steps.out, ContainsRegex("ROUTE_RESOLVED.* REQ .*CONNECT_REQUEST.* REP .*"
                                       "ESTABLISHED.* DREQ .*DISCONNECTED"));
  EXPECT_EQ(connections_in(explain_file(rxe_pair("rping6/traces"))).at(1).at("transport"), nullptr);
}

TEST(RxeFilter, FindsQueuePairsByTheirHosts) {
  const auto listed = [](const char* option, const char* value) {
    return connections_in(run({{iwarp_command(), "explain", "--json", option, value,
                                rxe_file("wrong-qpn.pcap"), rxe_file("rping.pcap")}}))
        .size();
  };
  EXPECT_EQ(listed("--address", "192.0.2.3"), 2);
  EXPECT_EQ(listed("--address", "192.0.2.4"), 0);
  EXPECT_EQ(listed("--port", "7174"), 1);
}

}  // namespace
}  // namespace iwarp::test
