// Captures of Linux siw, against what was done to make them (siw/README.md).
#include "tests/tools/captures/verdict.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;

struct SiwSample {
  const char* file;
  const char* responder;
  const char* outcome;
  Json messages;
  Json mpa;  // the keys to check
  Json terminate;
};

Json terminate_by_responder(int layer, int type, int code) {
  return {{"from", "responder"}, {"layer", layer}, {"type", type}, {"code", code}};
}

std::vector<SiwSample> siw_samples() {
  const Json plain{{"revision", 2}, {"crc", false}, {"markers", false}, {"rtr", "none"}};
  const Json rping = counts(12, 3, 3, 3);
  return {
      {"rping-mpa-v2.pcap", "198.51.100.2:7174", "closed", rping, plain},
      {"rping-crc.pcapng", "198.51.100.2:7174", "closed", rping, {{"crc", true}}},
      {"rping-p2p-rtr.pcap",
       "198.51.100.2:7174",
       "closed",
       counts(12, 4, 3, 3),
       {{"rtr", "write"}}},
      {"rping-ipv6.pcapng", "[2001:db8:1::2]:7174", "closed", rping, plain},
      {"mpa-v1-read.pcap", "198.51.100.2:7174", "closed", counts(0, 0, 3, 3),
       Json{{"revision", 1}, {"reply_private_data", "000055cff5fe32201ca1ef00"}}},
      {"rping-mpa-v1-fails.pcap", "198.51.100.2:7174", "closed", counts(1, 0, 0, 0),
       Json{{"revision", 1}}},
      {"rejected-private-data.pcapng", "198.51.100.2:7471", "rejected", nullptr,
       Json{{"request_private_data", "68656c6c6f"},
            {"reply_private_data", "7365727665722d62757379"}}},
      {"refused-no-listener.pcap", "198.51.100.2:7472", "refused"},
      {"peer-killed.pcapng", "198.51.100.2:7473", "closed", counts(0, 12, 0, 0), plain},
      {"terminate-remote-access.pcap", "198.51.100.2:7474", "terminated", counts(0, 1, 0, 0), plain,
       terminate_by_responder(1, 1, 0)},
      {"terminate-read-bad-stag.pcapng", "198.51.100.2:7477", "terminated", counts(0, 0, 1, 0),
       plain, terminate_by_responder(0, 1, 0)},
      {"no-mpa-reply.pcap", "198.51.100.2:7475", "timed_out", nullptr,
       Json{{"request_private_data", ""}, {"reply_private_data", nullptr}}},
      {"http-client.pcapng", "198.51.100.2:7476", "not_iwarp"},
  };
}

class SiwCapture : public testing::TestWithParam<SiwSample> {};

TEST_P(SiwCapture, IsExplainedAsItHappened) {
  const SiwSample& sample = GetParam();
  const Result result = explain_file(siw_file(sample.file));
  EXPECT_EQ(result.exit_code, std::string_view{sample.outcome} == "closed" ? 0 : 1) << result;
  const Json connection = connection_in(result);
  EXPECT_EQ(connection.at("responder"), sample.responder);
  EXPECT_EQ(connection.at("outcome"), sample.outcome);
  EXPECT_EQ(connection.at("messages"), sample.messages);
  EXPECT_EQ(connection.at("terminate"), sample.terminate);
  EXPECT_EQ(connection.at("mpa").is_null(), sample.mpa.is_null());
  for (const auto& term : sample.mpa.items()) {
    EXPECT_EQ(connection.at("mpa").at(term.key()), term.value()) << term.key();
  }
  EXPECT_THAT(evidence_in(siw_capture(sample.file)).gaps.flaws, testing::IsEmpty());
}

TEST_P(SiwCapture, MayHaveEveryPacketTwice) {
  const Capture original = siw_capture(GetParam().file);
  Capture doubled{original.link_type};
  for (const Packet& packet : original.packets)
    doubled.packets.insert(doubled.packets.end(), 2, packet);
  const Json expected = connection_in(original);
  const Json found = connection_in(doubled);
  EXPECT_EQ(facts_of(found), facts_of(expected));
  EXPECT_EQ(found.at("states"), expected.at("states"));
}

TEST_P(SiwCapture, MayHaveAnyTwoNeighboursSwapped) {
  const Capture original = siw_capture(GetParam().file);
  const Json expected = facts_of(connection_in(original));
  for (std::size_t i = 0; i + 1 < original.packets.size(); ++i) {
    // Across a pause, it would be another story.
    if (original.packets[i + 1].time - original.packets[i].time > std::chrono::seconds{1}) continue;
    Capture swapped = original;
    std::swap(swapped.packets[i].bytes, swapped.packets[i + 1].bytes);
    EXPECT_EQ(facts_of(connection_in(swapped)), expected) << "packet " << i;
  }
}

// It may leave the outcome unknown or the connection open, but never makes another one up.
TEST_P(SiwCapture, MayLackAnyOnePacket) {
  const Capture original = siw_capture(GetParam().file);
  const std::string outcome = GetParam().outcome;
  for (std::size_t i = 0; i < original.packets.size(); ++i) {
    for (const Json& connection : connections_in(original.without(i, i + 1))) {
      const Json found = connection.at("outcome");
      const bool is_uncertain = found.is_null() || found == "open" || found == "closed";
      EXPECT_TRUE(found == outcome || (outcome != "closed" && is_uncertain))
          << found << " without packet " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SiwCapture, testing::ValuesIn(siw_samples()),
                         [](const auto& sample) { return identifier_from(sample.param.file); });

TEST(SiwCaptures, NeedNoNoteOnTheReadyToReceiveMessage) {
  EXPECT_EQ(connection_in(siw_capture("rping-p2p-rtr.pcap")).at("notes"), Json::array());
}

TEST(SiwCaptures, TakeBothEndsThroughTheTable) {
  const Json states = connection_in(siw_capture("rping-p2p-rtr.pcap")).at("states");
  EXPECT_EQ(states.at("initiator"),
            Json({"INITED", "SYN_SENT", "ONE_SIDE_ESTABLISHED", "MPAREQ_SENT", "OFFLOADED",
                  "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}));
  EXPECT_EQ(states.at("responder"),
            Json({"LISTENING", "SYN_RCVD", "ESTABLISHED", "MPAREQ_RCVD", "ACCEPTING", "OFFLOADED",
                  "CLOSE_WAIT", "LAST_ACK", "CLOSED"}));
}

TEST(SiwCaptures, ShowTheMpaParametersAndWhoClosed) {
  const tools::End client = end_in(siw_capture("rping-mpa-v2.pcap"), Role::initiator);
  EXPECT_EQ(client.mpa_parameters->ird, 1);
  EXPECT_EQ(client.mpa_parameters->ord, 1);
  EXPECT_EQ(client.end_status->input.name(), "DISCONNECT");
  EXPECT_EQ(end_in(siw_capture("peer-killed.pcapng"), Role::initiator).end_status->input.name(),
            "FIN");
}

TEST(SiwCaptures, NameTheStateThatTimedOut) {
  const tools::End client = end_in(siw_capture("no-mpa-reply.pcap"), Role::initiator);
  EXPECT_EQ(client.end_status->state.name(), "MPAREQ_SENT");
  EXPECT_GE(client.end_status->time - *client.entered(cm::State::mpareq_sent),
            std::chrono::seconds{10});
}

TEST(SiwCaptures, ShowWhatATerminateWasAbout) {
  const Capture write = siw_capture("terminate-remote-access.pcap");
  EXPECT_THAT(end_in(write, Role::responder).terminate->offender, HasSubstr("a Write to STag 0x"));
  EXPECT_THAT(notes_of(connection_in(write)), HasSubstr("siw"));

  const tools::End reader = end_in(siw_capture("terminate-read-bad-stag.pcapng"), Role::initiator);
  EXPECT_TRUE(reader.terminate->siw_layout);
  EXPECT_EQ(reader.leftovers.requests, 1);
}

TEST(SiwCaptures, KeepTheBytesOfAnotherProtocol) {
  const tools::End server = end_in(siw_capture("http-client.pcapng"), Role::responder);
  EXPECT_EQ(server.bad_frame->problem, cm::MpaError::not_mpa);
  EXPECT_EQ(copy_of(Bytes{server.bad_frame->start}.first(5)), ascii("GET /"));
}

}  // namespace
}  // namespace iwarp::test
