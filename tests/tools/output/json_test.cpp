#include <gmock/gmock.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/tools/output/samples.hpp"
#include "tools/common/json_writer.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "tools/explain/output/json.hpp"

namespace iwarp::tools {
namespace {

using nlohmann::json;

std::string document_for(const Report& report) {
  std::ostringstream out;
  write_json(out, list(report));
  return out.str();
}

TEST(JsonWriter, WritesOnlyValidJsonForAnyNumberOrKey) {
  JsonWriter writer;
  writer.object([&] {
    writer.key("numbers").value(std::vector{0.1, 1e300, std::numeric_limits<double>::infinity()});
    writer.escaped_key("a\"b").value(only_if(false, 1));
  });
  EXPECT_EQ(writer.take(), R"({"numbers":[0.1,1e+300,null],"a\"b":null})");
}

TEST(Json, HasEveryKey) {
  Report report{{samples::closed()}, {1, 2, 3, {"A flaw."}, {"Damage."}}};
  record_terminate(*report.connections[0].initiator, samples::kStart, {false, wire::kNoBuffer});
  record_note(*report.connections[0].responder, "a quirk");
  EXPECT_EQ(json::parse(document_for(report)), json::parse(R"({
    "schema": 1, "lost_events": 1, "lost_packets": 2, "unrelated_tcp": 3, "rds": [],
    "flaws": ["A flaw."], "damage": ["Damage."], "no_verdict": null, "notes": [],
    "connections": [{
      "number": 1, "start": "2023-11-14T22:13:20.000000000Z", "transport": "iwarp",
      "shared_memory": false,
      "initiator": "192.0.2.1:40000", "responder": "192.0.2.2:7174",
      "outcome": "closed", "failed": false, "allowed": false, "cause": "orderly_close",
      "summary": "The initiator closed it.", "advice": null,
      "mpa": {"revision": 2, "crc": true, "markers": false, "rtr": "write",
              "request_private_data": "68656c6c6f", "reply_private_data": ""},
      "messages": {"send": 2, "write": 1, "read_request": 0, "read_response": 0},
      "atomics": null, "retransmitted": null, "queue_pairs": null,
      "terminate": {"from": "responder", "layer": 1, "type": 2, "code": 2},
      "states": {
        "initiator": ["SYN_SENT", "ONE_SIDE_ESTABLISHED", "MPAREQ_SENT", "OFFLOADED", "CLOSED"],
        "responder": ["SYN_RCVD", "ESTABLISHED", "MPAREQ_RCVD", "ACCEPTING", "OFFLOADED"]},
      "notes": ["At the responder: a quirk"]}]})"));
}

TEST(Json, SaysNullForWhatTheInputDoesNotShow) {
  const Connection bare{End{.role = Role::initiator}};
  const std::string line = entry_as_json({5, &bare});
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  EXPECT_EQ(json::parse(line), json::parse(R"({
    "number": 5, "start": null, "initiator": null, "responder": null, "outcome": null,
    "failed": false, "allowed": false, "cause": null, "summary": "", "advice": null,
    "mpa": null, "messages": null,
    "transport": null, "shared_memory": false,
    "atomics": null, "retransmitted": null, "queue_pairs": null,
    "terminate": null, "states": {"initiator": null, "responder": null}, "notes": []})"));
}

TEST(Json, IsPrintableAsciiWhateverTheInputHolds) {
  const std::string document = document_for({{samples::awkward()}, {.flaws = {"caf\xc3\xa9\x7f"}}});
  EXPECT_THAT(document, testing::MatchesRegex("[\n -;=-~]*"));
  const json parsed = json::parse(document);
  EXPECT_EQ(parsed["flaws"][0], "caf\xc3\xa9\x7f");
  EXPECT_EQ(parsed["connections"][0]["summary"],
            samples::kAwkward.substr(0, samples::kAwkward.size() - 1) + "\ufffd");
}

TEST(Json, StaysWholeWhenEmptyOrWrittenInPieces) {
  EXPECT_EQ(json::parse(document_for({}))["connections"], json::array());
  const json many = json::parse(document_for({std::vector(500, samples::closed())}));
  ASSERT_EQ(many["connections"].size(), 500);
  EXPECT_EQ(many["connections"].back()["number"], 500);
}

}  // namespace
}  // namespace iwarp::tools
