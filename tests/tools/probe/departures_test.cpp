// Each listener here has one fault, for which the probe must name one rule and no other.
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/tools/probe/scripted_listener.hpp"
#include "tests/transport/wire/reference_framer.hpp"

namespace iwarp::test {
namespace {

struct Misbehaviour {
  const char* name;
  const char* rule;
  Script script;
  bool needs_malformed = false;
};

// On the second connection alone, so that the first shows an iWARP listener.
Script replying_once(const RawFrame& reply) {
  return [reply](Call& call) {
    if (call.number != 2) return;
    call.reply = reply;
    call.hangs_up = true;
  };
}

Script changing_mpa_parameters(std::uint32_t clear, std::uint32_t set) {
  return [=](Call& call) { call.reply.change_mpa_parameters(clear, set); };
}

Script closing_if(bool (*condition)(const Call&)) {
  return [condition](Call& call) {
    if (condition(call)) call.close();
  };
}

Script flipping_in_response(std::size_t at, int bits) {
  return [=](Call& call) {
    call.edit_response = [=](Buffer& ulpdu) { ulpdu.at(at) ^= static_cast<std::byte>(bits); };
  };
}

// An empty `instead` stands for carrying on as if nothing had happened.
Script replacing_terminate(const char* control, const Buffer& instead) {
  return [=](Call& call) {
    call.edit_terminate = [=](Buffer& ulpdu) {
      if (ulpdu == terminate_ulpdu(control)) ulpdu = instead;
    };
  };
}

Script accepting_if(bool (*condition)(const RawFrame&)) {
  return [condition](Call& call) { call.replies = call.replies || condition(call.request); };
}

std::vector<Misbehaviour> faulty_replies() {
  return {
      {"http", "reply_key", replying_once({ascii("HTTP/1.1 400 Bad Request\r\n")})},
      {"request_key", "reply_key",
       replying_once({join(ascii("MPA ID Req Frame"), hex("40010000"))})},
      {"revision_0", "reply_revision", replying_once(reply_frame("40000000"))},
      {"too_long", "reply_length", replying_once(reply_frame("50020201 Z(513)"))},
      {"cut_short", "reply_length", replying_once(reply_frame("50020008 80108010"))},
      {"reserved_bit", "reply_reserved_bits",
       [](Call& call) { call.reply.set_flags(call.reply.flags() | 0x04); }},
      {"no_room_for_terms", "enhanced_format", replying_once(reply_frame("70020000"))},
      {"enhanced_revision_1", "enhanced_format",
       [](Call& call) {
         if (call.request.revision() == 1) call.reply = reply_frame("50010004 00100010");
       }},
      {"always_plain", "enhanced_mismatch",
       [](Call& call) { call.reply = reply_frame("40010000"); }},
      {"enhanced_for_plain", "enhanced_mismatch",
       [](Call& call) {
         if (call.request.revision() == 1) call.reply = reply_frame("50020004 00100010");
       }},
      {"fixed_ord", "ord_above_ird",
       [](Call& call) {
         if (call.request.ird() != 0x3FFF) call.reply.change_mpa_parameters(0x3FFF, 8);
       }},
      {"negotiates_0x3fff", "unnegotiated_depth", changing_mpa_parameters(0x3F000000, 0)},
      {"declines_peer_to_peer", "mode_mismatch", changing_mpa_parameters(0xC000C000, 0)},
      {"forces_peer_to_peer", "mode_mismatch", changing_mpa_parameters(0, 0x80008000)},
      {"marks_no_rtr", "no_rtr_type", changing_mpa_parameters(RawFrame::kAnyRtr, 0)},
      {"marks_rtr_always", "stray_rtr_type", changing_mpa_parameters(0, RawFrame::kReadRtr)},
  };
}

std::vector<Misbehaviour> faulty_refusals() {
  return {
      {"closes_revision_1", "revision_1_refused",
       closing_if([](const Call& call) { return call.request.revision() == 1; })},
      {"closes_crc", "crc_refused",
       closing_if([](const Call& call) { return call.request.has(RawFrame::kCrc); })},
      {"rejects_markers", "markers_refused",
       [](Call& call) {
         if (call.request.has(RawFrame::kMarkers)) call.reject();
       }},
      {"closes_split", "split_request_refused",
       closing_if([](const Call& call) { return call.request_segments > 1; })},
      {"closes_send_rtr", "no_rtr_type", closing_if([](const Call& call) {
         return (call.request.mpa_parameters() & RawFrame::kAnyRtr) == RawFrame::kSendRtr;
       })},
      {"closes_peer_to_peer", "no_rtr_type", closing_if([](const Call& call) {
         return (call.request.mpa_parameters() & RawFrame::kPeerToPeer) != 0;
       })},
  };
}

std::vector<Misbehaviour> faulty_streams() {
  return {
      {"speaks_first", "early_data",
       [](Call& call) {
         call.behind_reply = reference_fpdu(call.outgoing, hex("4143 Z(8) 00000001 Z(4)"));
         call.outgoing.offset += call.behind_reply.size();
       }},
      {"big_endian_crc", "wrong_crc",
       [](Call& call) {
         call.edit_fpdu = [](Buffer& fpdu) { std::reverse(fpdu.end() - 4, fpdu.end()); };
       }},
      {"omits_markers", "wrong_markers", [](Call& call) { call.outgoing.markers = false; }},
      {"always_marks", "wrong_markers", [](Call& call) { call.outgoing.markers = true; }},
      {"second_marker_points_elsewhere", "wrong_markers",
       [](Call& call) {
         call.edit_fpdu = [&call](Buffer& fpdu) {
           if (!call.outgoing.markers || call.outgoing.offset != 504) return;
           fpdu.at(11) = std::byte{12};
           const std::uint32_t crc = reference_crc(Bytes{fpdu}.first(fpdu.size() - 4));
           store_be<std::uint32_t>(fpdu, fpdu.size() - 4, boost::endian::endian_reverse(crc));
         };
       }},
      {"rdmap_version_0", "segment_header", flipping_in_response(1, 0x40)},
      {"reserved_ddp_bit", "segment_header", flipping_in_response(0, 0x10)},
      {"wrong_sink_stag", "read_response", flipping_in_response(2, 1)},
      {"wrong_sink_offset", "read_response", flipping_in_response(13, 1)},
      {"response_with_payload", "read_response",
       [](Call& call) { call.edit_response = [](Buffer& ulpdu) { ulpdu.resize(15); }; }},
      {"checks_empty_read", "empty_read_checked",
       [](Call& call) {
         call.edit_response = [](Buffer& ulpdu) { ulpdu = terminate_ulpdu("01000000"); };
       }},
      {"checks_empty_write", "empty_write_checked",
       [](Call& call) { call.answer_to_write = terminate_ulpdu("11000000"); }},
  };
}

std::vector<Misbehaviour> faulty_answers_to_faults() {
  std::vector<Misbehaviour> all{
      {"any_key", "bad_request_accepted",
       accepting_if([](const RawFrame& request) { return request.bytes[0] != std::byte{'M'}; })},
      {"echoes_revision_3", "bad_request_accepted",
       accepting_if([](const RawFrame& request) { return request.revision() == 3; })},
      {"any_length", "bad_request_accepted",
       accepting_if([](const RawFrame& request) { return request.length() > 512; })},
      {"ignores_crc", "bad_crc_accepted", replacing_terminate("20020000", {})},
      {"ignores_ddp_version", "bad_header_accepted", replacing_terminate("11040000", {})},
      {"ignores_rdmap_version", "bad_header_accepted", replacing_terminate("02050000", {})},
      {"ignores_opcode", "bad_header_accepted", replacing_terminate("02060000", {})},
      {"swaps_nibbles", "terminate_layout",
       replacing_terminate("02050000", terminate_ulpdu("20050000"))},
      {"mpa_error_type_3", "terminate_cause",
       replacing_terminate("20020000", terminate_ulpdu("23020000"))},
  };
  for (Misbehaviour& each : all) each.needs_malformed = true;
  return all;
}

class ProbeDeparture : public testing::TestWithParam<Misbehaviour> {};

const auto kByName = [](const auto& test) { return test.param.name; };
INSTANTIATE_TEST_SUITE_P(Reply, ProbeDeparture, testing::ValuesIn(faulty_replies()), kByName);
INSTANTIATE_TEST_SUITE_P(Refusal, ProbeDeparture, testing::ValuesIn(faulty_refusals()), kByName);
INSTANTIATE_TEST_SUITE_P(Stream, ProbeDeparture, testing::ValuesIn(faulty_streams()), kByName);
INSTANTIATE_TEST_SUITE_P(Malformed, ProbeDeparture, testing::ValuesIn(faulty_answers_to_faults()),
                         kByName);

TEST_P(ProbeDeparture, IsNamedAsInTheManual) {
  const Misbehaviour& fault = GetParam();
  const nlohmann::json report = survey(fault.script, test_settings(fault.needs_malformed));
  ASSERT_THAT(rules_in(report), testing::ElementsAre(fault.rule)) << report.dump(2);
  EXPECT_EQ(report.at("stopped"), nullptr);

  const nlohmann::json& departure = report.at("departures")[0];
  const std::string row = "| `" + std::string{fault.rule} + "` | " + departure.at("rfc").dump() +
                          ", " + departure.at("section").get<std::string>() + " |";
  EXPECT_NE(read_file(source_directory() / "docs/probe.md").find(row), std::string::npos) << row;
}

}  // namespace
}  // namespace iwarp::test
