// Which connections are listed, and what the others may cost.
#include <fstream>
#include <random>

#include "tests/support/files.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/tools/captures/roce_packets.hpp"
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Capture refusal(std::uint16_t port, std::uint16_t from_port = 50000) {
  return Conversation{port, from_port}
      .segment(Role::initiator, Conversation::syn)
      .segment(Role::responder, Conversation::rst | Conversation::ack)
      .capture;
}

Capture web_request(std::uint16_t port) {
  return Conversation{port, 50001}
      .connect()
      .send(Role::initiator, ascii("GET / HTTP/1.0\r\n\r\n"))
      .send(Role::responder, ascii("HTTP/1.0 200 OK\r\n\r\n"))
      .close(Role::responder)
      .capture;
}

std::vector<std::string> outcomes_in(const Capture& capture) {
  std::vector<std::string> outcomes;
  for (const Json& entry : connections_in(capture)) outcomes.push_back(entry.at("outcome"));
  return outcomes;
}

TEST(ListedConnections, LeaveOutUnrelatedTcpButCountIt) {
  const Capture mixed = refusal(81) + siw_capture("rping-mpa-v2.pcap") + web_request(80);
  EXPECT_THAT(outcomes_in(mixed), ElementsAre("closed"));
  EXPECT_EQ(evidence_in(mixed).gaps.unrelated_tcp, 2);
}

TEST(ListedConnections, IncludeAllThatHitAPortThatSpeaksIwarp) {
  EXPECT_THAT(outcomes_in(refusal(7174) + siw_capture("rping-mpa-v2.pcap") + web_request(7174)),
              ElementsAre("refused", "closed", "not_iwarp"));
}

TEST(ListedConnections, IncludeThoseOnAPortAskedFor) {
  const tools::Evidence evidence = evidence_in(refusal(81) + web_request(80), {81});
  ASSERT_EQ(evidence.ends.size(), 1);
  EXPECT_EQ(evidence.ends[0].end_status->outcome.name(), "refused");
  EXPECT_EQ(evidence.gaps.unrelated_tcp, 1);
}

TEST(ListedConnections, DoNotIncludeAWebServersClientsBecauseOfAStrayRequest) {
  const Capture stray = Conversation{80}
                            .connect()
                            .send(Role::initiator, cm::MpaFrame{}.emit())
                            .close(Role::responder)
                            .capture;
  EXPECT_THAT(outcomes_in(stray + web_request(80)), ElementsAre("reset"));
}

TEST(ListedConnections, WithoutIwarpAreTheFailuresIfNothingWorked) {
  EXPECT_THAT(outcomes_in(refusal(81) + refusal(82)), ElementsAre("refused", "refused"));
  EXPECT_THAT(outcomes_in(web_request(80)), IsEmpty());
  EXPECT_THAT(outcomes_in(web_request(80) + refusal(81)), IsEmpty());
  EXPECT_THAT(outcomes_in(refusal(1) + refusal(2) + refusal(3) + refusal(4) + refusal(5)),
              IsEmpty());
}

TEST(ListedConnections, DoNotIncludeNoiseThatWasJoinedMidway) {
  std::mt19937 random{1};
  Buffer noise(4 << 20);
  for (std::byte& byte : noise) byte = static_cast<std::byte>(random());
  Capture capture;
  for (std::uint16_t i = 0; i < 8; ++i) {
    const Bytes part = Bytes{noise}.subspan(i * noise.size() / 8, noise.size() / 8);
    const Capture next = Conversation{443, i}.send(Role::responder, part).capture;
    capture.packets.insert(capture.packets.end(), next.packets.begin(), next.packets.end());
  }
  const tools::Evidence evidence = evidence_in(capture);
  EXPECT_TRUE(evidence.ends.empty());
  EXPECT_EQ(evidence.gaps.unrelated_tcp, 8);
}

// Repeats the last packet with one field counting up, under a limit on memory that the
// copies would exceed if they were all kept.
Result explain_flood(const Capture& start, std::size_t field, std::uint32_t step, int count,
                     int mebibytes = 100) {
  const TemporaryDirectory scratch;
  std::ofstream file{scratch / "flood", std::ios::binary};
  file << start.content();
  const Buffer& packet = start.packets.back().bytes;
  std::string record = Capture{.packets = {start.packets.back()}}.content().substr(24);
  const MutableBytes frame = std::as_writable_bytes(std::span{record}).last(packet.size());
  for (int i = 0; i < count; ++i) {
    store_be<std::uint32_t>(frame, field, load_be<std::uint32_t>(frame, field) + step);
    file << record;
  }
  file.close();
  // A sanitizer's shadow memory fits no limit.
  const std::string limit = is_sanitized() ? "unlimited" : std::to_string(mebibytes << 20);
  return run(
      {{"prlimit", "--data=" + limit, iwarp_command(), "explain", "--json", scratch / "flood"}});
}

TEST(CaptureMemory, IsBoundedInAFloodOfStrangers) {
  const Capture start = Conversation{}.open().capture + refusal(80).without(1, 2);
  const Result result = explain_flood(start, kIpAt + 12, 1, 300'000);
  EXPECT_EQ(connection_in(result).at("outcome"), "open");
}

TEST(CaptureMemory, IsBoundedBehindAHoleThatIsNeverFilled) {
  Conversation conversation = Conversation{}.open();
  conversation.segment_size = 60'000;
  const Buffer write = conversation.writes(Role::initiator, 1, 50'000);
  const Capture start =
      conversation.send(Role::initiator, write).send(Role::initiator, write).capture.without(5, 6);
  const Result result =
      explain_flood(start, kTcpAt + 4, static_cast<std::uint32_t>(write.size()), 2'500);
  EXPECT_EQ(connection_in(result).at("messages"), counts(0, 2'501, 0, 0));
}

// Every second packet is missing, so that the holes would pile up too.
TEST(CaptureMemory, DoesNotGrowWithRocePackets) {
  const Capture start = QueuePairs{}.request(QueuePairs::send_only, 0).capture;
  const Result result = explain_flood(start, kBthAt + 8, 2, 1'000'000, 16);
  EXPECT_EQ(connection_in(result).at("messages"), counts(1'000'001, 0, 0, 0));
}

}  // namespace
}  // namespace iwarp::test
