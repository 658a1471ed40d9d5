// Listeners that keep to the RFCs in different ways: none departs, and nothing is guessed.
#include <gmock/gmock.h>

#include "tests/tools/probe/scripted_listener.hpp"
#include "tests/transport/wire/reference_framer.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;

json survey_lawful(const Script& script, const tools::probe::Settings& settings = test_settings()) {
  json report = survey(script, settings);
  EXPECT_THAT(rules_in(report), IsEmpty()) << report.dump(2);
  return report;
}

// For a test in which one wait runs out, and no other may.
tools::probe::Settings impatient() {
  tools::probe::Settings settings = test_settings();
  settings.timeout = std::chrono::seconds{2};
  return settings;
}

TEST(ProbeFindings, OfAListenerThatDoesEverything) {
  json report = survey_lawful({});
  EXPECT_GT(report.at("setup_us"), 0);
  for (const char* key : {"target", "connections", "setup_us"}) EXPECT_EQ(report.erase(key), 1);
  EXPECT_EQ(report, R"({
    "schema": 1, "stopped": null,
    "mpa": {"revision_1": true, "revision_2": true, "enhanced": true, "client_server": true,
            "peer_to_peer": true, "split_request": true},
    "rtr": {"send": true, "write": true, "read": true},
    "crc": {"supported": true, "demanded": false},
    "markers": {"on_request": "honoured", "demanded": false},
    "ird_ord": [
      {"offered": {"ird": 16, "ord": 16}, "answer": "accepted", "answered": {"ird": 16, "ord": 16}},
      {"offered": {"ird": 0, "ord": 0}, "answer": "accepted", "answered": {"ird": 0, "ord": 0}},
      {"offered": {"ird": 2, "ord": 8}, "answer": "accepted", "answered": {"ird": 8, "ord": 2}},
      {"offered": {"ird": 1024, "ord": 1024}, "answer": "accepted",
       "answered": {"ird": 64, "ord": 64}},
      {"offered": {"ird": 16383, "ord": 16383}, "answer": "accepted",
       "answered": {"ird": 16383, "ord": 16383}}],
    "private_data": {"revision_1": {"limit": 512, "beyond": null},
                     "revision_2": {"limit": 508, "beyond": null}},
    "malformed": [], "departures": [], "notes": []})"_json);
}

TEST(ProbeFindings, BisectionFindsAnyLimitInABoundedNumberOfConnections) {
  for (const std::size_t most : {4, 5, 255, 256, 511}) {
    const json report = survey_lawful(
        [most](Call& call) { call.replies = call.replies && call.request.length() <= most; },
        test_settings(true));
    EXPECT_EQ(report.at("private_data"),
              json({{"revision_1", {{"limit", most}, {"beyond", "closed"}}},
                    {"revision_2", {{"limit", most - 4}, {"beyond", "closed"}}}}));
    EXPECT_LT(report.at("connections"), 150);
  }
}

TEST(ProbeFindings, AnApplicationsLimitIsToldByItsReject) {
  const json report = survey_lawful([](Call& call) {
    if (call.request.length() > 56) call.reject();
  });
  EXPECT_EQ(report.at("private_data").at("revision_1"), R"({"limit":56,"beyond":"rejected"})"_json);
}

TEST(ProbeFindings, AStacksLimitShowsBehindAnApplicationThatRejectsAll) {
  const json report = survey_lawful([](Call& call) {
    call.reject();
    if (call.request.length() > 256) call.close();
  });
  EXPECT_EQ(report.at("private_data").at("revision_2"), R"({"limit":252,"beyond":"closed"})"_json);
  EXPECT_EQ(report.at("markers").at("on_request"), nullptr);
}

TEST(ProbeFindings, OneRtrTypeWhateverIsOffered) {
  const json report = survey_lawful([](Call& call) {
    if (!call.request.has(RawFrame::kEnhanced)) return;
    if ((call.request.mpa_parameters() & RawFrame::kPeerToPeer) == 0) return call.close();
    call.reply.change_mpa_parameters(RawFrame::kAnyRtr, RawFrame::kReadRtr);
    if (call.request.ord() == 0) call.reply.change_mpa_parameters(0, 1 << 16);
  });
  EXPECT_EQ(report.at("rtr"), R"({"send": false, "write": false, "read": true})"_json);
  EXPECT_EQ(report.at("mpa").at("client_server"), false);
}

TEST(ProbeFindings, RefusalsThatTheRfcsAllow) {
  const json report = survey_lawful([](Call& call) {
    const RawFrame& request = call.request;
    if (!request.has(RawFrame::kCrc) || request.ird() < 4 || request.ord() == 1024) call.reject();
  });
  EXPECT_EQ(report.at("crc"), R"({"supported": true, "demanded": true})"_json);
  EXPECT_EQ(report.at("ird_ord")[2].at("answer"), "rejected");
  EXPECT_EQ(report.at("ird_ord")[2].at("answered"), nullptr);
  EXPECT_EQ(report.at("mpa").at("revision_1"), true);
  EXPECT_EQ(report.at("private_data").at("revision_1"), nullptr);
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("Revision 1 is understood but rejected"));
}

TEST(ProbeFindings, AnswersToFaultsThatTheRfcsAllow) {
  const json report = survey_lawful(
      [](Call& call) {
        call.edit_terminate = [](Buffer& ulpdu) { ulpdu = terminate_ulpdu("02ff0000"); };
        if (call.request.revision() == 3) call.reply.set_revision(2);
        call.replies = call.replies || call.request.revision() % 3 == 0;
      },
      test_settings(true));
  std::vector<std::string> answers;
  for (const json& trial : report.at("malformed")) answers.push_back(trial.at("answer"));
  EXPECT_THAT(answers,
              testing::ElementsAre("closed", "accepted", "accepted", "closed", "terminated",
                                   "terminated", "terminated", "terminated"));
}

TEST(ProbeFindings, ATerminateDuringStartUpIsNotEarlyData) {
  const json report = survey_lawful([](Call& call) {
    call.behind_reply = reference_fpdu(call.outgoing, terminate_ulpdu("20050000"));
    call.hangs_up = true;
  });
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("Terminate 2/0/5"));
}

TEST(ProbeFindings, AnApplicationThatHangsUpLeavesTheStreamUnknown) {
  const json report = survey_lawful([](Call& call) { call.hangs_up = true; }, test_settings(true));
  EXPECT_EQ(report.at("crc").at("supported"), nullptr);
  EXPECT_EQ(report.at("markers").at("on_request"), nullptr);
  EXPECT_EQ(report.at("malformed").back().at("answer"), nullptr);
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("closed a connection before"));
}

// Whichever check it hits, and whether it rejects, closes or goes away.
TEST(ProbeFindings, AnApplicationThatTiresIsNotTakenForALimit) {
  const json whole = survey({}).flatten();
  for (int served = 1; served < 20; ++served) {
    const json report = survey_lawful([served](Call& call) {
      if (served % 3 == 0) call.is_last = call.number == served;
      if (call.number > served) served % 3 == 1 ? call.reject() : call.close();
    });
    EXPECT_THAT(report.at("stopped").dump(), HasSubstr("needs a persistent listener")) << served;
    json facts = report;
    for (const char* key : {"target", "connections", "stopped", "setup_us"}) facts.erase(key);
    const json found = facts.flatten();
    for (const auto& [key, value] : found.items()) {
      EXPECT_TRUE(value.is_null() || value == whole.at(key)) << key << " after " << served;
    }
  }
}

TEST(ProbeFindings, ASingleRefusalIsNotALimit) {
  const json report = survey_lawful([refused = false](Call& call) mutable {
    if (call.request.has(RawFrame::kMarkers) && !std::exchange(refused, true)) call.close();
  });
  EXPECT_EQ(report.at("markers").at("on_request"), "honoured");
}

TEST(ProbeFindings, SilenceIsNotARefusal) {
  const json report = survey_lawful(
      [](Call& call) { call.hangs = call.request.has(RawFrame::kMarkers); }, impatient());
  EXPECT_EQ(report.at("markers").at("on_request"), nullptr);
  EXPECT_EQ(report.at("stopped"), nullptr);
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("no reply within 2000 ms"));
}

TEST(ProbeFindings, AFloodDoesNotProlongAWait) {
  const json report =
      survey_lawful([](Call& call) { call.floods = call.number == 1; }, impatient());
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("no response within 2000 ms"));
}

}  // namespace
}  // namespace iwarp::test
