// FPDUs that do not line up with TCP's segments, with every mix of CRCs and markers.
#include <algorithm>
#include <random>

#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

constexpr std::size_t kOpeningPackets = 5;

Conversation opened(bool crc, bool markers) {
  Conversation conversation;
  conversation.open({.crc = crc}, {.kind = cm::MpaFrame::Kind::reply, .markers = markers});
  return conversation;
}

class CapturedStream : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  Conversation conversation_ = std::apply(opened, GetParam());
};

TEST_P(CapturedStream, MayBeSplitAnywhere) {
  for (const std::size_t size : {1, 3, 7, 512, 1448, 60000}) {
    conversation_.segment_size = size;
    for (const std::size_t payload : {0, 1, 486, 492, 3001}) {
      conversation_.send(Role::initiator, conversation_.writes(Role::initiator, 2, payload));
    }
  }
  const tools::End end = end_in(conversation_.close().capture, Role::responder);
  EXPECT_EQ(end.messages->write, 60);
  EXPECT_THAT(end.notes, testing::IsEmpty());
  EXPECT_FALSE(end.leftovers.cut_short);
}

TEST_P(CapturedStream, MayBeShuffledAndRetransmittedInOtherSizes) {
  const Buffer stream = conversation_.writes(Role::initiator, 50, 2000);
  Conversation again = conversation_;
  again.segment_size = 1000;
  std::vector<Packet>& packets = conversation_.send(Role::initiator, stream).capture.packets;
  packets.erase(packets.begin() + 10, packets.begin() + 20);
  const std::vector<Packet>& resent = again.send(Role::initiator, stream).capture.packets;
  packets.insert(packets.end(), resent.begin() + kOpeningPackets, resent.begin() + 40);
  std::shuffle(packets.begin() + kOpeningPackets, packets.end(), std::mt19937{1});

  const tools::Evidence evidence = evidence_in(conversation_.close().capture);
  EXPECT_EQ(evidence.ends.at(1).messages->write, 50);
  EXPECT_FALSE(evidence.ends.at(1).bad_fpdu);
  EXPECT_THAT(evidence.gaps.flaws, testing::IsEmpty());
}

TEST_P(CapturedStream, LosesOnlyTheMessagesWhoseHeadersAreInAHole) {
  conversation_.send(Role::initiator, conversation_.writes(Role::initiator, 20, 5000)).close();
  // The second packet of the stream is all payload, and the fourth has a header.
  for (const auto& [packet, writes] : {std::pair{1, 20}, {3, 19}}) {
    const std::size_t lost = kOpeningPackets + packet;
    const tools::End end = end_in(conversation_.capture.without(lost, lost + 1), Role::responder);
    EXPECT_EQ(end.messages->write, writes);
    EXPECT_FALSE(end.bad_fpdu);
  }
}

TEST_P(CapturedStream, ThatEndsInsideAMessageIsCutShort) {
  Conversation inside_fpdu = conversation_;
  inside_fpdu.send(Role::initiator, Bytes{inside_fpdu.writes(Role::initiator, 1, 900)}.first(600));
  EXPECT_FALSE(end_in(inside_fpdu.capture, Role::responder).leftovers.cut_short);
  EXPECT_TRUE(end_in(inside_fpdu.close().capture, Role::responder).leftovers.cut_short);

  conversation_.send(Role::initiator,
                     conversation_.fpdu(Role::initiator, {.last = false, .msn = 1}, pattern(8)));
  const tools::End end = end_in(conversation_.close().capture, Role::responder);
  EXPECT_TRUE(end.leftovers.cut_short);
  EXPECT_EQ(end.messages->send, 0);
}

INSTANTIATE_TEST_SUITE_P(CrcAndMarkers, CapturedStream,
                         testing::Combine(testing::Bool(), testing::Bool()));

TEST(CapturedFpdus, AreFoundFromTheMiddleOfASegment) {
  for (const bool crc : {false, true}) {
    Conversation conversation = opened(crc, false);
    conversation.segment_size = 1447;
    conversation.send(Role::initiator, conversation.writes(Role::initiator, 20, 5000));
    const Capture capture = conversation.capture.without(0, kOpeningPackets + 1);
    EXPECT_EQ(connection_in(capture).at("messages"), counts(0, 19, 0, 0));
  }
}

TEST(CapturedFpdus, WithAWrongCrcAreBlamedOnTheSender) {
  Capture capture = siw_capture("rping-crc.pcapng");
  Buffer& first_send = capture.packets.at(7).bytes;
  first_send.at(first_send.size() - 8) ^= std::byte{1};
  const tools::End server = end_in(capture, Role::responder);
  EXPECT_EQ(server.bad_fpdu, wire::kBadCrc);
  EXPECT_EQ(server.messages->send, 11);
  EXPECT_FALSE(end_in(capture, Role::initiator).bad_fpdu);
}

TEST(CapturedFpdus, WithAMisplacedMarkerAreBlamedOnTheSender) {
  Conversation conversation = opened(false, true);
  Buffer stream = conversation.writes(Role::initiator, 1, 2000);
  stream.at(2 * wire::kMarkerInterval + 3) ^= std::byte{8};
  conversation.send(Role::initiator, stream);
  EXPECT_EQ(end_in(conversation.capture, Role::responder).bad_fpdu, wire::kBadMarker);
}

}  // namespace
}  // namespace iwarp::test
