// Every byte that the probe sends, held against the RFCs by code that it does not share.
#include <gmock/gmock.h>

#include <map>

#include "tests/tools/probe/scripted_listener.hpp"

namespace iwarp::test {
namespace {

bool is_legal_request(const RawFrame& request) {
  const bool peer_to_peer = (request.mpa_parameters() & RawFrame::kPeerToPeer) != 0;
  return copy_of(Bytes{request.bytes}.first(16)) == ascii("MPA ID Req Frame") &&
         !request.has(RawFrame::kReject | 0x0F) && request.length() <= 512 &&
         (request.revision() == 2 ||
          (request.revision() == 1 && !request.has(RawFrame::kEnhanced))) &&
         peer_to_peer == ((request.mpa_parameters() & RawFrame::kAnyRtr) != 0);
}

// As the flag of the RTR type that it could serve as; 0 for anything but an empty message.
std::uint32_t kind_of(const Buffer& ulpdu, std::uint32_t next_read) {
  if (ulpdu == hex("4143 Z(8) 00000001 Z(4)")) return RawFrame::kSendRtr;
  if (ulpdu.size() == 14 && load_be<std::uint16_t>(ulpdu, 0) == 0xC140) return RawFrame::kWriteRtr;
  const bool is_read =
      ulpdu.size() == 46 && copy_of(Bytes{ulpdu}.first(10)) == hex("4141 Z(4) 00000001") &&
      load_be<std::uint32_t>(ulpdu, 10) == next_read && load_be<std::uint32_t>(ulpdu, 14) == 0 &&
      load_be<std::uint32_t>(ulpdu, 30) == 0;
  return is_read ? RawFrame::kReadRtr : 0;
}

bool is_legal_stream(const Call& call) {
  const std::uint32_t marked = call.reply.mpa_parameters() & RawFrame::kAnyRtr;
  bool rtr_due = (call.reply.mpa_parameters() & RawFrame::kPeerToPeer) != 0;
  if (rtr_due && marked == 0) {
    return call.received.size() == 1 && call.received[0].well_framed &&
           call.received[0].ulpdu == terminate_ulpdu("20070000");
  }
  const bool may_read =
      !call.reply.has(RawFrame::kEnhanced) || (call.reply.ird() != 0 && call.request.ord() != 0);
  const std::uint32_t allowed_later = RawFrame::kWriteRtr | (may_read ? RawFrame::kReadRtr : 0);
  std::uint32_t next_read = 1;
  for (const auto& [ulpdu, well_framed] : call.received) {
    const std::uint32_t kind = kind_of(ulpdu, next_read);
    if (!well_framed || (kind & (rtr_due ? marked : allowed_later)) == 0) return false;
    if (kind == RawFrame::kReadRtr) ++next_read;
    rtr_due = false;
  }
  return !rtr_due;
}

std::vector<int> illegal_connections(const Script& script, bool malformed) {
  ScriptedListener listener{script};
  const nlohmann::json report = survey(listener, test_settings(malformed));
  const std::vector<Call>& calls = listener.stop();
  EXPECT_EQ(report.at("connections"), calls.size());
  EXPECT_EQ(report.at("stopped"), nullptr);

  std::vector<int> illegal;
  for (const Call& call : calls) {
    const bool accepted = call.replies && !call.reply.has(RawFrame::kReject);
    if (!is_legal_request(call.request) || call.stray_bytes != 0 ||
        (accepted && !is_legal_stream(call))) {
      illegal.push_back(call.number);
    }
  }
  return illegal;
}

Script marking_only(std::uint32_t rtr) {
  return [rtr](Call& call) {
    if ((call.request.mpa_parameters() & RawFrame::kPeerToPeer) != 0) {
      call.reply.change_mpa_parameters(RawFrame::kAnyRtr, rtr);
    }
  };
}

TEST(ProbeTraffic, IsLegalWhateverTheListenerAnswers) {
  const std::map<std::string, Script> scripts{
      {"follows the request", {}},
      {"demands markers and CRC",
       [](Call& call) {
         call.reply.set_flags(call.reply.flags() | RawFrame::kMarkers | RawFrame::kCrc);
       }},
      {"takes no Reads", [](Call& call) { call.reply.change_mpa_parameters(0x3FFF0000, 0); }},
      {"wants a Send RTR", marking_only(RawFrame::kSendRtr)},
      {"wants a Read RTR", marking_only(RawFrame::kReadRtr)},
      {"marks no RTR", marking_only(0)},
      {"rejects", [](Call& call) { call.reject(); }},
      {"knows revision 1", [](Call& call) { call.replies = call.request.revision() == 1; }},
      {"takes little private data", [](Call& call) { call.replies = call.request.length() < 99; }},
  };
  for (const auto& [name, script] : scripts) {
    EXPECT_THAT(illegal_connections(script, false), testing::IsEmpty()) << name;
  }
}

TEST(ProbeTraffic, HasNoReadWithoutAnIrdIfThatCanBeHelped) {
  ScriptedListener listener{{}};
  survey(listener, test_settings());
  int plain = 0;
  for (const Call& call : listener.stop()) {
    if (call.request.has(RawFrame::kEnhanced)) continue;
    ++plain;
    EXPECT_TRUE(call.received.empty()) << call.number;
  }
  EXPECT_GT(plain, 0);
}

// Which also shows that the judge above can say no. A ninth would be a fault of the probe's own.
TEST(ProbeTraffic, HasEightIllegalConnectionsWithMalformed) {
  EXPECT_THAT(illegal_connections({}, true), testing::SizeIs(8));
}

}  // namespace
}  // namespace iwarp::test
