// Kinds of file, link layers and IP headers, and input that is damaged or no capture at all.
#include <random>

#include "cm/segment.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/captures/verdict.hpp"
#include "tools/explain/captures/capture_reader.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string gzipped(const std::string& content) {
  return run({.arguments = {"gzip"}, .input = content}).out;
}

Capture relinked(Capture capture, int link_type, const Buffer& header) {
  capture.link_type = link_type;
  for (Packet& packet : capture.packets) {
    packet.bytes = join(header, Bytes{packet.bytes}.subspan(kIpAt));
  }
  return capture;
}

void expect_complaint(const Result& result, const char* cause) {
  EXPECT_EQ(result.exit_code, 2) << result;
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr(cause));
}

TEST(CaptureFile, MayBeGzippedOrPiped) {
  const TemporaryDirectory scratch;
  for (const char* name : {"rping-mpa-v2.pcap", "rping-crc.pcapng"}) {
    const Json expected = facts_of(connection_in(explain_file(siw_file(name))));
    const std::string content = read_file(siw_file(name));
    write_file(scratch / "packed", gzipped(content));
    EXPECT_EQ(facts_of(connection_in(explain_file(scratch / "packed"))), expected);
    EXPECT_EQ(facts_of(connection_in(explain_input(content))), expected);
    const Result piped = run(
        {{"sh", "-c", R"(gzip <"$1" | "$0" explain --json -)", iwarp_command(), siw_file(name)}});
    EXPECT_EQ(facts_of(connection_in(piped)), expected);
  }
}

TEST(CaptureFile, MayMixLinkTypes) {
  const Json connections =
      connections_in(explain_input(read_file(siw_file("rejected-private-data.pcapng")) +
                                   read_file(siw_file("rping-crc.pcapng"))));
  std::set<std::string> outcomes;
  for (const Json& connection : connections) outcomes.insert(connection.at("outcome"));
  EXPECT_THAT(outcomes, ElementsAre("closed", "rejected"));
}

TEST(CaptureFile, MayHaveAnyUsualLinkLayer) {
  const Capture original = siw_capture("rping-mpa-v2.pcap");
  const Json expected = facts_of(connection_in(original));
  const std::pair<int, const char*> links[] = {
      {1, "Z(12) 8100 0005 0800"},            // a VLAN
      {1, "Z(12) 88a8 0005 8100 0006 0800"},  // one in another
      {113, "Z(14) 0800"},                    // Linux cooked
      {276, "0800 Z(18)"},                    // its second version
      {101, ""},                              // raw IP
      {228, ""},                              // raw IPv4
      {0, "02000000"},                        // BSD loopback
      {108, "00000002"}};
  for (const auto& [type, header] : links) {
    EXPECT_EQ(facts_of(connection_in(relinked(original, type, hex(header)))), expected) << type;
  }
}

TEST(CaptureFile, MayHavePaddingOrTheLengthZeroOfSegmentationOffload) {
  const Capture original = siw_capture("rping-crc.pcapng");
  Capture padded = original;
  for (Packet& packet : padded.packets) packet.bytes.resize(packet.bytes.size() + 6);
  Capture offloaded = original;
  for (Packet& packet : offloaded.packets) store_be<std::uint16_t>(packet.bytes, kIpAt + 2, 0);
  EXPECT_EQ(facts_of(connection_in(padded)), facts_of(connection_in(original)));
  EXPECT_EQ(facts_of(connection_in(offloaded)), facts_of(connection_in(original)));
}

TEST(CaptureFile, MayHaveIpv6ExtensionHeaders) {
  const Capture original = siw_capture("rping-ipv6.pcapng");
  // Hop-by-hop options, destination options, and the header of a lone fragment.
  const Buffer extensions = hex("3c00 0104 Z(4)  2c01 010c Z(12)  0600 Z(6)");
  Capture extended = original;
  for (Packet& packet : extended.packets) {
    Buffer& bytes = packet.bytes;
    if (bytes[kIpAt + 6] != std::byte{6}) continue;
    bytes[kIpAt + 6] = std::byte{0};
    bytes.insert(bytes.begin() + kIpAt + 40, extensions.begin(), extensions.end());
    store_be<std::uint16_t>(bytes, kIpAt + 4,
                            static_cast<std::uint16_t>(bytes.size() - kIpAt - 40));
  }
  EXPECT_EQ(facts_of(connection_in(extended)), facts_of(connection_in(original)));
}

TEST(CaptureFile, OfNoUseGetsAMessageThatNamesTheCause) {
  const TemporaryDirectory scratch;
  expect_complaint(explain_file(scratch / "missing.pcap"), "No such file");
  write_file(scratch / "nothing.pcap", "");
  expect_complaint(explain_file(scratch / "nothing.pcap"), "is empty");
  expect_complaint(explain_input("Dear reader, these are no packets."), "not a pcap or pcapng");
  expect_complaint(explain_input(gzipped("Nor are these, though packed.")), "not a pcap or pcapng");
  const Capture wireless = relinked(siw_capture("rping-mpa-v2.pcap"), 105, {});
  expect_complaint(explain_input(wireless.content()), "link type 802.11");
}

TEST(CaptureFile, TruncatedGivesWhatCameBeforeAndSaysWhereItStopped) {
  const Capture whole = siw_capture("rping-mpa-v2.pcap");
  const std::size_t size = whole.without(20, SIZE_MAX).content().size() + 30;
  const Result result = explain_input(whole.content().substr(0, size));
  EXPECT_EQ(connection_in(result).at("outcome"), "open");
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("after 20 packets"), HasSubstr("truncated")));

  const std::string packed = gzipped(whole.content());
  const tools::Evidence evidence = evidence_in(packed.substr(0, packed.size() - 100));
  EXPECT_EQ(evidence.ends.size(), 2);
  EXPECT_THAT(evidence.gaps.damage, ElementsAre(HasSubstr("gzip data is truncated")));
}

TEST(CaptureFile, SpoiltAtRandomIsReadOrRefusedButNeverCrashes) {
  std::mt19937 random{1};
  int read = 0;
  for (const char* name : {"rping-crc.pcapng", "rping-p2p-rtr.pcap", "rping-ipv6.pcapng",
                           "terminate-remote-access.pcap", "rejected-private-data.pcapng"}) {
    const std::string original = read_file(siw_file(name));
    for (int round = 0; round < 400; ++round) {
      std::string content = original;
      for (int i = 0; i <= round % 30; ++i) {
        content[random() % content.size()] = static_cast<char>(random());
      }
      try {
        for (const tools::End& end : evidence_in(content).ends) EXPECT_TRUE(end.shows_protocol());
        ++read;
      } catch (const std::runtime_error& error) {
        EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("not a pcap"), HasSubstr("link type")));
      }
    }
  }
  EXPECT_GT(read, 1000);
}

TEST(CaptureFile, ReportsProgressUpToItsSize) {
  const auto file = siw_file("peer-killed.pcapng");
  std::uint64_t done = 0;
  tools::Evidence evidence;
  tools::read_capture(file, {}, evidence, [&](std::uint64_t bytes) { done += bytes; });
  EXPECT_EQ(done, file_size(file));
}

TEST(TcpSegment, HasTheOptionsOfLinuxsSyn) {
  const Buffer frame = siw_capture("rping-mpa-v2.pcap").packets.front().bytes;
  const Bytes bytes = Bytes{frame}.subspan(kTcpAt);
  const auto syn = cm::TcpSegment::parse(bytes);
  EXPECT_TRUE(syn->syn && !syn->acknowledgement);
  EXPECT_EQ(syn->destination_port, 7174);
  EXPECT_EQ(syn->mss, 1460);
  EXPECT_EQ(syn->window_scale, load_be<std::uint8_t>(bytes, bytes.size() - 1));

  EXPECT_EQ(cm::TcpSegment::parse(bytes.first(22))->mss, std::nullopt);
  EXPECT_FALSE(cm::TcpSegment::parse(bytes.first(19)));
}

TEST(TcpSegment, SequenceNumbersWrap) {
  const cm::SequenceNumber late{0xFFFFFFFE};
  EXPECT_EQ(late + 5, cm::SequenceNumber{3});
  EXPECT_EQ(late - cm::SequenceNumber{3}, -5);
}

}  // namespace
}  // namespace iwarp::test
