// Scripts for one end of TCP on a fake clock. Ours counts from just below 2^32, so that it wraps.
#include "cm/tcp_endpoint.hpp"

#include <gmock/gmock.h>

#include <random>

#include "tests/cm/hex.hpp"

namespace iwarp::cm {
namespace {

using namespace std::chrono_literals;
using test::ascii;
using test::Buffer;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr SequenceNumber kOurs{0xFFFFFFFE};
constexpr SequenceNumber kTheirs{5000};

TcpSegment from_peer(int sequence, int acknowledgement, Bytes payload = {}) {
  return {.sequence = kTheirs + sequence,
          .acknowledgement = kOurs + acknowledgement,
          .window = 1000,
          .payload = payload};
}

TcpSegment with(bool TcpSegment::* flag, TcpSegment segment) {
  segment.*flag = true;
  return segment;
}

class TcpScript : public testing::Test {
 protected:
  // Each as "KIND sequence+bytes ack", counted from the initial numbers.
  std::vector<std::string> sent() {
    constexpr std::array kNames{"SYN", "SYN_ACK", "ACK", "FRAME", "FIN", "RST"};
    std::vector<std::string> all;
    while (const auto due = endpoint.poll(now)) {
      last = due->segment;
      all.push_back(kNames.at(static_cast<std::size_t>(due->kind)) +
                    (" " + std::to_string(last.sequence - kOurs)));
      if (!last.payload.empty()) all.back() += "+" + std::to_string(last.payload.size());
      if (last.acknowledgement) all.back() += " " + std::to_string(*last.acknowledgement - kTheirs);
    }
    return all;
  }

  std::optional<Input> receive(const TcpSegment& segment) { return endpoint.receive(segment, now); }

  void send_syn() {
    endpoint.send_syn();
    ASSERT_THAT(sent(), ElementsAre("SYN 0"));
  }

  void establish() {
    send_syn();
    ASSERT_EQ(receive(with(&TcpSegment::syn, from_peer(0, 1))), Input::syn_ack);
  }

  void answer_syn(TcpSegment syn = {}) {
    syn.sequence = kTheirs;
    ASSERT_EQ(receive(with(&TcpSegment::syn, syn)), Input::syn);
    endpoint.send_syn();
    ASSERT_THAT(sent(), ElementsAre("SYN_ACK 0 1"));
  }

  Buffer read() {
    Buffer bytes(100'000);
    bytes.resize(endpoint.read(bytes));
    return bytes;
  }

  Time now{1h};
  TcpEndpoint endpoint{{.initial_sequence = kOurs, .mss = 1460, .patience = 10s}};
  TcpSegment last;
};

TEST_F(TcpScript, RepeatsItsSynWithBackOffUpToAMinute) {
  send_syn();
  for (const auto wait : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
    ASSERT_EQ(endpoint.deadline(), now + wait);
    now += wait - 1ms;
    EXPECT_THAT(sent(), IsEmpty());
    now += 1ms;
    EXPECT_THAT(sent(), ElementsAre("SYN 0"));
  }
  EXPECT_EQ(receive(with(&TcpSegment::syn, from_peer(0, 1))), Input::syn_ack);
  EXPECT_EQ(endpoint.deadline(), std::nullopt);
}

TEST_F(TcpScript, RepeatsSoonerWithLessPatience) {
  endpoint = TcpEndpoint{{.initial_sequence = kOurs, .mss = 1460, .patience = 200ms}};
  send_syn();
  EXPECT_EQ(endpoint.deadline(), now + 20ms);
}

TEST_F(TcpScript, InSynSentBelievesOnlyWhatAcknowledgesTheSyn) {
  send_syn();
  EXPECT_EQ(receive({.rst = true}), std::nullopt);
  EXPECT_EQ(receive(with(&TcpSegment::rst, from_peer(0, 2))), std::nullopt);
  EXPECT_THAT(sent(), IsEmpty());
  EXPECT_EQ(receive(with(&TcpSegment::syn, from_peer(0, 77))), std::nullopt);
  EXPECT_THAT(sent(), ElementsAre("RST 77"));
  EXPECT_TRUE(endpoint.is_in_flight(kOurs));
  EXPECT_FALSE(endpoint.is_in_flight(kOurs + 1));
  EXPECT_EQ(receive(with(&TcpSegment::rst, from_peer(0, 1))), Input::rst);
}

TEST_F(TcpScript, AnswersAPlainSynWithAnMssAlone) {
  answer_syn();
  EXPECT_EQ(last.mss, 1460);
  EXPECT_FALSE(last.window_scale || last.sack_permitted || last.timestamps);
  EXPECT_EQ(endpoint.segment_size(), 536);
}

TEST_F(TcpScript, AgreesToTheOptionsThatAreOffered) {
  answer_syn(
      {.timestamps = {{.value = 42}}, .mss = 1000, .window_scale = 3, .sack_permitted = true});
  EXPECT_EQ(last.window_scale, TcpEndpoint::kWindowScale);
  EXPECT_TRUE(last.sack_permitted);
  EXPECT_EQ(last.timestamps->echo, 42);
  EXPECT_EQ(endpoint.segment_size(), 988);
  receive(from_peer(1, 1));
  EXPECT_EQ(endpoint.sent().window, 8000);
}

TEST_F(TcpScript, InSynRcvdTakesARepeatedSynAndResetsAWrongAck) {
  answer_syn();
  EXPECT_EQ(receive({.sequence = kTheirs, .syn = true}), Input::syn);
  EXPECT_EQ(receive(from_peer(1, 9)), std::nullopt);
  EXPECT_THAT(sent(), ElementsAre("RST 9"));
  // The handshake's ACK was lost, and the request stands in for it.
  EXPECT_EQ(receive(from_peer(1, 1, ascii("request"))), Input::ack);
  EXPECT_EQ(read(), ascii("request"));
}

TEST_F(TcpScript, OnlyAnExactResetEndsTheConnection) {
  establish();
  EXPECT_EQ(receive({.sequence = kTheirs + 100'000, .rst = true}), std::nullopt);
  EXPECT_EQ(receive({.sequence = kTheirs, .rst = true}), std::nullopt);
  EXPECT_THAT(sent(), IsEmpty());
  EXPECT_EQ(receive({.sequence = kTheirs + 2, .rst = true}), std::nullopt);
  EXPECT_THAT(sent(), ElementsAre("ACK 1 1"));
  EXPECT_EQ(receive({.sequence = kTheirs + 1, .rst = true}), Input::rst);
  endpoint.send_rst();
  EXPECT_THAT(sent(), IsEmpty());
}

TEST_F(TcpScript, ChallengesASynOnceEstablished) {
  establish();
  for (const int sequence : {0, 1, 100'000}) {
    EXPECT_EQ(receive({.sequence = kTheirs + sequence, .syn = true}), std::nullopt);
    EXPECT_THAT(sent(), ElementsAre("ACK 1 1"));
  }
}

TEST_F(TcpScript, TakesNoBytesThatAcknowledgeWhatWasNeverSent) {
  establish();
  for (const int acknowledgement : {2, -5}) {
    receive(from_peer(1, acknowledgement, ascii("blind")));
    EXPECT_THAT(sent(), ElementsAre("ACK 1 1"));
  }
  EXPECT_THAT(read(), IsEmpty());
}

TEST_F(TcpScript, TakesEachByteOnceAndInOrder) {
  establish();
  receive(from_peer(4, 1, ascii("def")));
  EXPECT_THAT(sent(), ElementsAre("ACK 1 1"));
  receive(from_peer(1, 1, ascii("abc")));
  receive(from_peer(1, 1, ascii("abc")));
  receive(from_peer(3, 1, ascii("cdef")));
  EXPECT_THAT(sent(), ElementsAre("ACK 1 7"));
  EXPECT_EQ(read(), ascii("abcdef"));
}

TEST_F(TcpScript, TakesNothingBeyondItsWindow) {
  establish();
  receive(with(&TcpSegment::fin, from_peer(1, 1, test::pattern(70'000))));
  EXPECT_THAT(sent(), ElementsAre("ACK 1 65536"));
  EXPECT_EQ(last.window, 0);
  EXPECT_FALSE(endpoint.waiting_fin());
}

TEST_F(TcpScript, AcknowledgesAFinOnlyOnceItIsTaken) {
  establish();
  receive(with(&TcpSegment::fin, from_peer(1, 1, ascii("bye"))));
  EXPECT_THAT(sent(), ElementsAre("ACK 1 4"));
  EXPECT_FALSE(endpoint.is_at_end());
  read();
  EXPECT_TRUE(endpoint.is_at_end());
  endpoint.take_fin();
  EXPECT_THAT(sent(), ElementsAre("ACK 1 5"));
  receive(with(&TcpSegment::fin, from_peer(4, 1)));
  EXPECT_THAT(sent(), ElementsAre("ACK 1 5"));
}

TEST_F(TcpScript, KeepsToTheMssAndTheWindowAndRepeatsOnlyWhatIsMissing) {
  establish();
  endpoint.write(test::pattern(1100));
  endpoint.send_fin();
  EXPECT_THAT(sent(), ElementsAre("FRAME 1+536 1", "FRAME 537+464 1"));
  EXPECT_EQ(receive(from_peer(1, 537)), std::nullopt);
  EXPECT_THAT(sent(), ElementsAre("FRAME 1001+100 1", "FIN 1101 1"));
  now += 1s;
  EXPECT_THAT(sent(), ElementsAre("FRAME 537+536 1", "FRAME 1073+28 1", "FIN 1101 1"));
  EXPECT_EQ(receive(from_peer(1, 1102)), Input::ack);
  EXPECT_EQ(endpoint.deadline(), std::nullopt);
}

TEST(TcpEndpoints, DeliverEverythingThroughLossRepeatsAndReordering) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::minstd_rand random{seed};
    const Address address = Address::parse("192.0.2.1:1");
    std::array ends{TcpEndpoint{{.initial_sequence = kOurs, .mss = 100}},
                    TcpEndpoint{{.initial_sequence = kTheirs, .mss = 100}}};
    for (TcpEndpoint& end : ends) {
      end.write(test::pattern(532));
      end.send_fin();
    }
    ends[0].send_syn();
    Time now{};
    for (int round = 0; round < 400; ++round, now += 1min) {
      TcpEndpoint& to = ends.at(1 - round % 2);
      std::vector<Buffer> flight;
      while (const auto due = ends.at(round % 2).poll(now)) {
        flight.insert(flight.end(), random() % 3, due->segment.emit(address, address));
      }
      std::ranges::shuffle(flight, random);
      for (const Buffer& bytes : flight) {
        if (to.receive(*TcpSegment::parse(bytes), now) == Input::syn) to.send_syn();
        if (to.waiting_fin()) to.take_fin();
      }
    }
    for (const TcpEndpoint& end : ends) {
      ASSERT_EQ(test::copy_of(end.received().bytes), test::pattern(532)) << seed;
      ASSERT_EQ(end.deadline(), std::nullopt) << seed;
    }
  }
}

TEST(TcpChecksum, IsRightOrUnfinishedOrRefused) {
  const Address source = Address::parse("192.0.2.1:1");
  const Address destination = Address::parse("192.0.2.2:2");
  const Buffer payload = ascii("odd");
  Buffer bytes = from_peer(1, 1, payload).emit(source, destination);
  EXPECT_TRUE(has_plausible_checksum(bytes, source, destination));
  EXPECT_FALSE(has_plausible_checksum(bytes, source, source));
  bytes.back() ^= std::byte{1};
  EXPECT_FALSE(has_plausible_checksum(bytes, source, destination));
  // c000 + 0201 + c000 + 0202, the protocol 6 and the length 23, with the carry.
  store_be<std::uint16_t>(bytes, 16, 0x8421);
  EXPECT_TRUE(has_plausible_checksum(bytes, source, destination));
}

}  // namespace
}  // namespace iwarp::cm
