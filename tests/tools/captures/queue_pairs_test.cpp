// RoCE that is made up, or changed from what Soft-RoCE sent: what no capture at hand shows.
#include <random>

#include "tests/tools/captures/roce_packets.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Not;
using enum QueuePairs::Opcode;
using enum QueuePairs::Syndrome;

constexpr std::size_t kMadAt = kBthAt + 20;
constexpr std::size_t kCmAt = kMadAt + 24;

Json verdict_on(const Capture& capture) {
  const Json all = diagnoses_of({capture});
  if (all.size() != 1) throw std::runtime_error{"not one connection: " + all.dump()};
  return all.front();
}

MATCHER_P2(says, cause, pattern, "") {
  const std::string words = arg.at("summary").dump() + arg.at("advice").dump() + notes_of(arg);
  return arg.at("cause") == cause && testing::Value(words, testing::ContainsRegex(pattern));
}

QueuePairs unanswered(QueuePairs wire, int tries, std::uint32_t psn, std::uint32_t size) {
  for (int i = 0; i < tries; ++i) wire.request(write_only, psn, size, size).wait(67ms);
  return wire;
}

TEST(QueuePairs, NameAnInvalidRequest) {
  EXPECT_THAT(verdict_on(QueuePairs{}.request(send_only, 5).answer(5, invalid).capture),
              says("invalid_request", "IBV_WC_REM_INV_REQ_ERR"));
}

TEST(QueuePairs, OfXrcHaveAHeaderMore) {
  QueuePairs wire;
  wire.packet(Role::initiator, 0xA0 | write_only, 5, hex("00000009  Z(8) 00000777 00000004  Z(4)"));
  const Json connection =
      verdict_on(wire.packet(Role::responder, 0xA0 | acknowledge, 5, hex("62000000")).capture);
  EXPECT_THAT(connection, says("remote_access_error", "Write of 4 bytes.*rkey 0x777"));
  EXPECT_EQ(connection.at("queue_pairs").at("type"), "XRC");
}

TEST(QueuePairs, SuspectThePathsMtuOnlyIfNothingAsLargeGotThrough) {
  const QueuePairs proven = QueuePairs{}.request(write_only, 0, 1024, 1024).answer(0);
  const QueuePairs small = QueuePairs{}.request(write_only, 0).answer(0);
  const auto blames_mtu = says("peer_stopped_answering", "MTU");
  EXPECT_THAT(verdict_on(unanswered(small, 8, 1, 1024).capture), blames_mtu);
  EXPECT_THAT(verdict_on(unanswered(proven, 8, 1, 1024).capture),
              AllOf(says("peer_stopped_answering", "8 times"), Not(blames_mtu)));
  EXPECT_THAT(verdict_on(unanswered({}, 8, 0, 8).capture),
              AllOf(says("no_answer", "number is wrong"), Not(says("no_answer", "MTU"))));
}

TEST(QueuePairs, BelieveIcmpAboutTheMtu) {
  Capture capture = unanswered({}, 8, 0, 4096).capture;
  Packet report = capture.packets.front();
  report.bytes =
      join(hex("Z(12) 0800  45000038 00000000 40010000 c0000201 c0000202  03040000 000005dc"),
           Bytes{report.bytes}.subspan(kIpAt, 28));
  capture.packets.insert(capture.packets.begin() + 1, report);
  EXPECT_THAT(verdict_on(capture), says("path_mtu", "MTU is 1500"));
}

TEST(QueuePairs, FailOnlyAfterMoreTriesThanChanceExplains) {
  EXPECT_THAT(verdict_on(unanswered({}, 1, 0, 8).capture), says("open", "no error"));
  EXPECT_THAT(verdict_on(unanswered({}, 3, 0, 8).capture), says("open", "still being sent again"));
  EXPECT_THAT(verdict_on(unanswered({}, 4, 0, 8).capture), says("no_answer", "4 times"));
  // The peer came up late, and the capture may have dropped its answer.
  EXPECT_THAT(verdict_on(unanswered({}, 6, 0, 8).request(write_only, 0).answer(0).capture),
              says("open", "6 packets.*recovered"));
  EXPECT_THAT(verdict_on(unanswered({}, 6, 0, 8).request(write_only, 1).capture),
              says("open", "5 packets"));
}

TEST(QueuePairs, ShowAnswersThatDoNotArrive) {
  QueuePairs wire;
  for (int i = 0; i < 8; ++i) wire.request(send_only, 9).answer(9).wait(67ms).msn = 0;
  EXPECT_THAT(verdict_on(wire.capture), says("answers_lost", "IBV_WC_RETRY_EXC_ERR.*dest_qp_num"));
}

TEST(QueuePairs, ShowPsnsThatDisagreeAsAnAdapterAnswersThem) {
  const QueuePairs ahead = QueuePairs{}.request(write_only, 700'000).answer(5, sequence_nak);
  EXPECT_THAT(verdict_on(unanswered(ahead, 7, 700'000, 8).capture),
              says("psn_mismatch", "PSN 5, which was never sent"));
  QueuePairs behind;
  for (int i = 0; i < 8; ++i) behind.request(send_only, 0).answer(4999).wait(67ms).msn = 0;
  EXPECT_THAT(verdict_on(behind.capture), says("psn_mismatch", "PSN 4999"));
}

TEST(QueuePairs, HangOnASendThatNoReceiveMeets) {
  const auto waiting_for = [](int naks) {
    QueuePairs wire;
    for (int i = 0; i < naks; ++i) wire.request(send_only, 0).answer(0, rnr_nak).wait(10ms);
    return verdict_on(wire.capture);
  };
  EXPECT_THAT(waiting_for(20), says("open", "waiting for a receive"));
  const Json hung = waiting_for(200);
  EXPECT_THAT(hung, says("receiver_not_ready", "200 RNR NAKs"));
  EXPECT_EQ(hung.at("outcome"), "open");
  EXPECT_EQ(hung.at("failed"), true);
}

TEST(QueuePairs, CountAcrossTheWrapOfPsnsAndDespiteReordering) {
  QueuePairs wire;
  for (const std::uint32_t psn : {0xFFFFFE, 0, 0xFFFFFF, 2, 1}) wire.request(send_only, psn);
  const Json connection = verdict_on(wire.answer(2).capture);
  EXPECT_EQ(connection.at("messages"), counts(5, 0, 0, 0));
  EXPECT_EQ(connection.at("retransmitted"), 0);
  EXPECT_EQ(connection.at("notes"), Json::array());
}

TEST(QueuePairs, CountAReadOnceWhenItsRestIsAskedForAgain) {
  QueuePairs wire;
  wire.request(read_request, 0, 0, 2048).packet(Role::responder, read_first, 0, Buffer(1028));
  wire.wait(67ms).request(read_request, 1, 0, 1024, 0x1400);
  wire.packet(Role::responder, read_last, 1, Buffer(1028)).request(send_only, 2).answer(2);
  const Json connection = verdict_on(wire.capture);
  EXPECT_EQ(connection.at("messages"), counts(1, 0, 1, 1));
  EXPECT_EQ(connection.at("retransmitted"), 1);
}

// As NCCL's do, all start at PSN 0. Here the UDP ports say nothing either.
TEST(QueuePairs, ArePairedInACrowdThatIsAllAlike) {
  constexpr std::uint32_t crowd = 300;
  constexpr std::uint32_t broken = 77;
  QueuePairs wire;
  for (std::uint32_t round = 0; round < 8; ++round, wire.wait(67ms)) {
    for (const bool answers : {false, true}) {
      for (std::uint32_t one = 0; one < crowd; ++one) {
        wire.client_qp = 1000 + one;
        wire.server_qp = 5000 + one;
        wire.msn = round;
        if (!answers) wire.request(write_only, one == broken ? std::min(round, 2U) : round);
        if (answers && (one != broken || round < 2)) wire.answer(round);
      }
    }
  }
  const Json connections = diagnoses_of({wire.capture});
  ASSERT_EQ(connections.size(), crowd);
  for (const Json& connection : connections) {
    const std::uint32_t one =
        connection.at("queue_pairs").at("responder").get<std::uint32_t>() - 5000;
    EXPECT_EQ(connection.at("queue_pairs").at("initiator"), 1000 + one);
    EXPECT_EQ(connection.at("cause"), one == broken ? "peer_stopped_answering" : "open");
  }
}

TEST(QueuePairs, InACrowdAreListedOnceThoughAnAnswerIsMissing) {
  QueuePairs wire;
  for (wire.server_qp = 1000; wire.server_qp < 1300; ++wire.server_qp) wire.request(send_only, 0);
  for (wire.client_qp = 2001; wire.client_qp < 2300; ++wire.client_qp) wire.answer(0);
  EXPECT_EQ(diagnoses_of({wire.capture}).size(), 300);
}

TEST(QueuePairs, WhoseNumbersAreUsedAgainAreAnotherConnection) {
  for (const auto& [first_psn, address] : {std::pair{5'000'000U, 0x1000}, {0U, 0x2000}}) {
    QueuePairs wire;
    for (std::uint32_t psn = 0; psn < 3; ++psn) wire.request(write_only, psn).answer(psn);
    wire.wait(5s).msn = 0;
    wire.request(write_only, first_psn, 8, 8, address).answer(first_psn);
    const Json connections = diagnoses_of({wire.capture});
    ASSERT_EQ(connections.size(), 2) << connections;
    EXPECT_EQ(connections[1].at("messages"), counts(0, 1, 0, 0));
    EXPECT_EQ(connections[1].at("retransmitted"), 0);
  }
}

TEST(QueuePairs, OfTwoRunsStayApartThoughTheirNumbersAreAlike) {
  const Capture good = QueuePairs{}.request(send_only, 0).answer(0).capture;
  const Capture bad = unanswered(QueuePairs{}.wait(1min), 8, 0, 8).capture;
  const Json connections = diagnoses_of({good, bad});
  ASSERT_EQ(connections.size(), 2);
  EXPECT_EQ(connections[1].at("failed"), true);
}

TEST(QueuePairs, NoteWhatUcLost) {
  EXPECT_THAT(verdict_on(QueuePairs{}.request(uc_send_only, 1).request(uc_send_only, 4).capture),
              says("open", "are UC.*lacks 2 packets"));
}

TEST(QueuePairs, NoteCongestionWithFigures) {
  QueuePairs wire;
  for (std::uint32_t psn = 0; psn < 5; ++psn) {
    wire.request(send_only, psn).capture.packets.back().bytes[kIpAt + 1] =
        std::byte(psn < 3 ? 3 : 2);
    if (psn < 2) wire.packet(Role::responder, cnp, 0, Buffer(16));
    wire.answer(psn);
  }
  // The second ends the pause.
  for (const char* quanta : {"ffff", "0000"}) {
    wire.capture.packets.push_back(
        {wire.capture.packets.back().time,
         join(hex("Z(12) 8808 0101 0008 Z(6)"), hex(quanta), hex("Z(34)"))});
  }
  const Json connection = verdict_on(wire.capture);
  EXPECT_THAT(connection,
              says("open", "1 PFC pause frame for priority 3.*3 of its packets.*2 CNPs"));
  EXPECT_EQ(connection.at("failed"), false);
}

TEST(QueuePairs, DoNotMakeRefusedTcpBesideThemAFailure) {
  const Capture refused = Conversation{18515}
                              .segment(Role::initiator, Conversation::syn)
                              .segment(Role::responder, Conversation::rst | Conversation::ack)
                              .capture;
  EXPECT_EQ(verdict_on(refused + rxe_capture("rping.pcap")).at("outcome"), "closed");
}

Capture repeated(const Capture& capture, std::size_t packet, int times) {
  Capture longer = capture;
  for (int i = 0; i < times; ++i) {
    longer.packets.push_back({longer.packets.back().time + 4s, capture.packets.at(packet).bytes});
  }
  return longer;
}

TEST(InfiniBandCm, NamesEachRejectReason) {
  Capture capture = rxe_capture("no-listener.pcap");
  store_be<std::uint16_t>(capture.packets[1].bytes, kCmAt + 10, 10);
  EXPECT_THAT(verdict_on(capture), says("rejected", "reason 10 .stale connection.*status 10"));
  store_be<std::uint16_t>(capture.packets[1].bytes, kCmAt + 10, 999);
  EXPECT_THAT(verdict_on(capture), says("rejected", "999 .not defined"));
}

TEST(InfiniBandCm, DoesNotClaimALaterQueuePairWithTheSameNumber) {
  QueuePairs later{};
  later.client_qp = 0x5B;
  const Json connections = diagnoses_of(
      {rxe_capture("no-listener.pcap") + later.request(send_only, 0).answer(0).capture});
  ASSERT_EQ(connections.size(), 2);
  EXPECT_EQ(connections[0].at("messages"), nullptr);
  EXPECT_EQ(connections[1].at("messages"), counts(1, 0, 0, 0));
}

TEST(InfiniBandCm, ShowsWhereTheSetUpStopped) {
  const Capture answered = rxe_capture("rping.pcap").without(2, SIZE_MAX);
  const Capture asked = answered.without(1, 2);
  EXPECT_THAT(verdict_on(asked), says("open", "only the beginning"));
  EXPECT_THAT(verdict_on(repeated(asked, 0, 1)), says("stalled", "no REP"));
  EXPECT_THAT(verdict_on(repeated(answered, 1, 3)), says("peer_silent", "REP 4 times.*no RTU"));

  Capture delaying = answered;
  store_be<std::uint16_t>(delaying.packets[1].bytes, kMadAt + 16, 0x11);
  EXPECT_THAT(verdict_on(repeated(delaying, 0, 3)), says("never_accepted", "MRA"));

  Capture abandoned = repeated(asked, 0, 1);
  Buffer& reject = abandoned.packets[1].bytes;
  store_be<std::uint16_t>(reject, kMadAt + 16, 0x12);
  store_be<std::uint16_t>(reject, kCmAt + 10, 4);
  EXPECT_THAT(verdict_on(abandoned), says("gave_up", "initiator gave up"));
}

TEST(RoceCapture, SpoiltAtRandomIsStillExplained) {
  std::mt19937 random{1};
  for (const char* name : {"six-connections.pcap", "packet-loss.pcap", "bad-rkey.pcap"}) {
    const Capture original = only_roce(rxe_capture(name));
    for (int round = 0; round < 100; ++round) {
      std::vector<Capture> spoilt(2, original);
      for (int i = 0; i <= round; ++i) {
        Buffer& bytes = spoilt[i % 2].packets[random() % original.packets.size()].bytes;
        bytes[kIpAt + random() % std::min<std::size_t>(bytes.size() - kIpAt, 90)] =
            std::byte(random());
      }
      for (const Json& connection : diagnoses_of(spoilt)) {
        EXPECT_NE(connection.at("cause"), nullptr) << connection;
      }
    }
  }
}

}  // namespace
}  // namespace iwarp::test
