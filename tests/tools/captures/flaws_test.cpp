// A flaw of the capture is reported as such, and never makes a connection fail.
#include <algorithm>
#include <random>

#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void add_to_field(Packet& packet, std::size_t offset, std::uint32_t amount) {
  store_be<std::uint32_t>(packet.bytes, offset,
                          load_be<std::uint32_t>(packet.bytes, offset) + amount);
}

Capture renumbered(Capture capture, std::uint32_t amount) {
  for (Packet& packet : capture.packets) {
    add_to_field(packet, kTcpAt + 4, amount);
    add_to_field(packet, kTcpAt + 8, amount);
  }
  return capture;
}

void expect_no_blame(const tools::Evidence& evidence) {
  for (const tools::End& end : evidence.ends) {
    EXPECT_FALSE(end.bad_fpdu || end.bad_frame || end.leftovers.cut_short);
    if (!end.end_status) continue;
    EXPECT_THAT(end.end_status->outcome.name(), testing::AnyOf("closed", ""));
  }
}

TEST(FlawedCapture, SequenceNumbersMayWrap) {
  const Capture original = siw_capture("rping-crc.pcapng");
  const auto first = load_be<std::uint32_t>(original.packets.front().bytes, kTcpAt + 4);
  EXPECT_EQ(facts_of(connection_in(renumbered(original, -first - 100))),
            facts_of(connection_in(original)));
}

TEST(FlawedCapture, PortsMayBeUsedAgain) {
  const Capture once = siw_capture("rping-mpa-v2.pcap");
  const Capture unfinished = once.without(20, SIZE_MAX);
  const Json connections = connections_in(once + once + renumbered(unfinished, 999'999) + once);
  ASSERT_EQ(connections.size(), 4);
  EXPECT_EQ(connections[2].at("outcome"), "open");
  for (const int i : {0, 1, 3}) EXPECT_EQ(facts_of(connections[i]), facts_of(connection_in(once)));
}

TEST(FlawedCapture, AHoleIsNotedAndTheMessagesBehindItAreCounted) {
  // That packet holds the initiator's first Read Response.
  const Capture capture = siw_capture("rping-p2p-rtr.pcap").without(12, 13);
  const Json connection = connection_in(capture);
  EXPECT_EQ(connection.at("outcome"), "closed");
  EXPECT_EQ(connection.at("messages"), counts(12, 4, 3, 2));
  EXPECT_THAT(notes_of(connection), HasSubstr("lacks 84 bytes"));
  EXPECT_THAT(evidence_in(capture).gaps.flaws, ElementsAre(HasSubstr("holes")));
  EXPECT_EQ(end_in(capture, Role::responder).leftovers.requests, 0);
}

TEST(FlawedCapture, AShortSnapLengthKeepsTheHeaders) {
  for (const char* name : {"rping-crc.pcapng", "terminate-remote-access.pcap"}) {
    const Capture original = siw_capture(name);
    const Json expected = connection_in(original);
    const Json connection = connection_in(original.snapped(96));
    EXPECT_EQ(connection.at("outcome"), expected.at("outcome"));
    EXPECT_EQ(connection.at("messages"), expected.at("messages"));
    EXPECT_EQ(connection.at("terminate"), expected.at("terminate"));
    EXPECT_THAT(notes_of(connection), HasSubstr("snap length"));
    EXPECT_THAT(evidence_in(original.snapped(96)).gaps.flaws, ElementsAre(HasSubstr("96 bytes")));
  }
}

TEST(FlawedCapture, NoSnapLengthBlamesTheConnection) {
  const Capture original = siw_capture("rping-crc.pcapng");
  for (std::size_t length = 30; length < 160; ++length) {
    SCOPED_TRACE(length);
    expect_no_blame(evidence_in(original.snapped(length), {7174}));
  }
}

TEST(FlawedCapture, NoStartOrEndBlamesTheConnection) {
  for (const char* name : {"rping-crc.pcapng", "rping-p2p-rtr.pcap", "peer-killed.pcapng"}) {
    const Capture original = siw_capture(name);
    for (std::size_t i = 1; i < original.packets.size(); ++i) {
      SCOPED_TRACE(testing::Message{} << name << ' ' << i);
      expect_no_blame(evidence_in(original.without(0, i), {7174, 7473}));
      expect_no_blame(evidence_in(original.without(i, SIZE_MAX), {7174, 7473}));
    }
  }
}

TEST(FlawedCapture, NoMixOfLossAndDisorderBlamesTheConnection) {
  std::mt19937 random{1};
  for (const char* name : {"rping-crc.pcapng", "rping-p2p-rtr.pcap"}) {
    const Capture original = siw_capture(name);
    for (int round = 0; round < 500; ++round) {
      SCOPED_TRACE(testing::Message{} << name << ' ' << round);
      Capture capture = original;
      std::erase_if(capture.packets, [&](const Packet&) { return random() % 6 == 0; });
      for (std::size_t i = 0; i + 3 < capture.packets.size(); ++i) {
        if (random() % 4 == 0) std::swap(capture.packets[i], capture.packets[i + random() % 4]);
      }
      const tools::Evidence evidence = evidence_in(capture, {7174});
      EXPECT_EQ(evidence.ends.size(), 2);
      expect_no_blame(evidence);
    }
  }
}

TEST(FlawedCapture, AStreamIsKnownByItsFpdusAlone) {
  for (const char* name : {"rping-crc.pcapng", "rping-mpa-v2.pcap"}) {
    const Capture capture = siw_capture(name).without(0, 7);
    const Json connection = connection_in(capture);
    EXPECT_EQ(connection.at("responder"), "198.51.100.2:7174");
    EXPECT_EQ(connection.at("outcome"), "closed");
    EXPECT_EQ(connection.at("mpa"), nullptr);
    EXPECT_EQ(connection.at("messages"), counts(12, 3, 3, 3));
    EXPECT_EQ(connection.at("states").at("initiator").front(), "OFFLOADED");
    EXPECT_THAT(notes_of(connection), HasSubstr("mid-connection"));
    EXPECT_THAT(evidence_in(capture).gaps.flaws, ElementsAre(HasSubstr("lacks the start")));
  }
}

TEST(FlawedCapture, AResetWithNoSynBeforeItIsNoRefusal) {
  const tools::Evidence evidence =
      evidence_in(siw_capture("refused-no-listener.pcap").without(0, 1), {7472});
  EXPECT_FALSE(evidence.ends.at(0).end_status->outcome);
}

TEST(FlawedCapture, OneDirectionIsEnough) {
  for (const bool keeps_initiator : {true, false}) {
    Capture capture = siw_capture("rping-crc.pcapng");
    std::erase_if(capture.packets, [&](const Packet& packet) {
      return (load_be<std::uint16_t>(packet.bytes, kTcpAt) == 7174) == keeps_initiator;
    });
    const Json connection = connection_in(capture);
    EXPECT_EQ(connection.at("outcome"), "closed");
    EXPECT_EQ(connection.at("messages"), keeps_initiator ? counts(6, 0, 0, 3) : counts(6, 3, 3, 0));
    EXPECT_THAT(evidence_in(capture).gaps.flaws, ElementsAre(HasSubstr("only one direction")));
    expect_no_blame(evidence_in(capture));
  }
}

}  // namespace
}  // namespace iwarp::test
