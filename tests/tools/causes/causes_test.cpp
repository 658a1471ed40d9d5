// Every cause, provoked with a running program and read back from its trace.
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/causes/recorded.hpp"
#include "tests/tools/daemons.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;

struct Story {
  const char* scene;
  const char* cause;
  const char* outcome;
  bool fails;
  const char* summary;  // this and the next are regular expressions
  const char* note = "";
  Arguments options;
};

const Arguments kImpatient{"--timeout-ms", "700"};
const Arguments kNoRetry{"--strict"};
const Arguments kNoFallback{"--mpa-revision", "1"};

// clang-format off
const Story kStories[] = {
  {"nobody_listens", "nothing_listening", "refused", true, "nothing listened on 127.0.0.1:[0-9]+\\.$"},
  {"listener_comes_late", "nothing_listening", "refused", true, "began to listen there [0-9.]+ .?s too late", "", kNoRetry},
  {"listener_has_gone", "nothing_listening", "refused", true, "had stopped listening there [0-9.]+ .?s earlier", "", kNoRetry},
  {"listener_is_elsewhere", "nothing_listening", "refused", true, "listens on 127.0.0.2:[0-9]+ instead", "", kNoRetry},
  {"backlog_overflows", "backlog_full", "timed_out", true, "backlog of provoke.* was full with 1 request", "", kImpatient},
  {"client_has_no_descriptor", "resource_limit", "local_error", true, "EMFILE .* from rdma_resolve_addr"},
  {"server_has_no_descriptor", "resource_limit", "timed_out", true, "could not take the connection: EMFILE", "", kImpatient},
  {"server_rejects", "rejected", "rejected", true, "responder provoke.* rejected the request with \"too busy\""},
  {"server_stops_listening", "listener_closed", "reset", true, "closed its listener", "", kNoFallback},
  {"server_accepts_wrongly", "call_failed", "local_error", true, "responder .* got EINVAL .* from rdma_accept", "", kImpatient},
  {"server_cannot_make_a_queue_pair", "verb_failed", "rejected", true, "^ibv_create_qp.* failed with EINVAL .*a queue holds at most.* responder .* rejected the request"},
  {"client_gives_up", "gave_up", "local_error", true, "initiator .* gave up on the connection in MPAREQ_SENT"},

  {"close_looks_bad", "closed", "closed", false, "initiator .* closed the connection in order", "FLUSH_ERR of 3 receives at the responder.*initiator .* called rdma_disconnect when"},
  {"closes_under_its_own_read", "closed", "closed", false, "in order, but with 1 request of its own outstanding"},
  {"drains_with_a_marker", "closed", "closed", false, "closed the connection in order\\.$", "posted 1 request once its queue pair was in the error state"},
  {"resets_after_the_close", "closed", "closed", false, "initiator .* closed the connection in order", "reset .* came after the close"},
  {"server_is_killed_at_work", "peer_died", "reset", true, "responder .* died with 1 request of the initiator"},
  {"server_is_killed_at_rest", "peer_died", "closed", false, "responder .* died with no work outstanding"},
  {"leaves_in_mid_message", "work_cut_off", "reset", true, "responder closed the connection in the middle of a message"},
  {"resets_at_rest", "reset", "reset", true, "got a TCP reset .* no request outstanding"},

  {"event_is_not_acknowledged", "event_not_acknowledged", "closed", true, "initiator .* hangs in rdma_destroy_id.* RDMA_CM_EVENT_DISCONNECTED"},
  {"completion_event_is_not_acknowledged", "event_not_acknowledged", "closed", true, "hangs in ibv_destroy_cq"},
  {"server_never_answers", "never_accepted", "timed_out", true, "fetched the request, but neither accepted nor rejected", "", kImpatient},
  {"server_has_not_answered_yet", "never_accepted", "open", true, "neither accepted nor rejected it for [0-9.]+ s\\.$"},
  {"request_is_not_acknowledged", "event_not_acknowledged", "open", true, "responder .* hangs in rdma_destroy_id.* RDMA_CM_EVENT_CONNECT_REQUEST"},
  {"waits_after_the_end", "wait_after_end", "closed", true, "still waiting in ibv_get_cq_event"},
  {"receive_never_comes", "receiver_not_ready", "open", true, "responder .* had no receive posted .* never posted one"},
  {"receive_comes_late", "closed", "closed", false, "in order"},
  {"server_sends_first", "responder_sent_first", "open", true, "responder .* posted the first message, which never left", "", {"--strict", "--mpa-revision", "1"}},
  {"server_is_freed_to_send", "closed", "closed", false, "in order", "", {"--strict", "--mpa-revision", "1"}},
  {"waits_for_the_next_client", "closed", "closed", false, "in order"},

  {"port_is_taken", "address_in_use", "local_error", true, "127.0.0.1:[0-9]+ is taken: .* from rdma_bind_addr"},
  {"address_is_foreign", "address_not_local", "local_error", true, "192.0.2.77:7174 is not an address of its machine"},

  {"request_has_revision_3", "mpa_revision", "protocol_error", true, "initiator sent MPA revision 3"},
  {"reply_wants_a_write_rtr", "peer_to_peer", "protocol_error", true, "did not ask for peer-to-peer mode.* demands it", "", {"--rtr", "none"}},
  {"reply_wants_a_send_rtr", "rtr_type", "protocol_error", true, "offered write,read .* wants send"},
  {"reply_wants_a_deep_ord", "ird_ord", "protocol_error", true, "ORD of 200, .* IRD of 4"},
  {"request_is_too_long", "private_data_too_long", "protocol_error", true, "announced 600 bytes"},
  {"offers_too_much", "private_data_too_long", "local_error", true, "tried to send 600 bytes"},
  {"reply_rejects", "markers_refused", "rejected", true, "asked for markers", "", {"--markers"}},
  {"server_echoes", "mpa_malformed", "protocol_error", true, "sent an MPA request where the reply was due"},
  {"client_speaks_http", "not_iwarp", "not_iwarp", true, "initiator does not speak iWARP.*GET / HTTP.* which is HTTP"},
  {"server_speaks_ssh", "not_iwarp", "not_iwarp", true, "responder does not speak iWARP.* which is SSH"},
  {"server_hangs_up", "set_up_cut_off", "reset", true, "responder closed the connection instead of sending the MPA reply", "", kNoFallback},

  {"server_is_silent", "peer_silent", "timed_out", true, "responder stayed silent.* in MPAREQ_SENT", "", kImpatient},
  {"client_is_silent", "peer_silent", "timed_out", true, "initiator stayed silent.* in ESTABLISHED", "", kImpatient},
  {"client_sends_no_rtr", "peer_silent", "timed_out", true, "in ACCEPTING for the ready-to-receive", "", kImpatient},
  {"server_is_still_silent", "stalled", "open", false, "initiator .* had waited .* in MPAREQ_SENT for the MPA reply"},
  {"server_is_slow", "closed", "closed", false, "in order", "slow: .* in MPAREQ_SENT"},

  {"writes_out_of_bounds", "terminated", "terminated", true, "responder .* sent Terminate 1/1/1: a Write .* outside its buffer.* initiator .* got IBV_WC_REM_ACCESS_ERR"},
  {"terminates_as_the_rfc_says", "terminated", "terminated", true, "responder sent Terminate 1/2/5: the message is longer"},
  {"terminates_as_siw_does", "terminated", "terminated", true, "responder sent Terminate 1/2/5: the message is longer"},
  {"key_is_wrong", "work_failed", "local_error", true, "initiator .* got IBV_WC_LOC_PROT_ERR"},
  {"crc_is_wrong", "bad_crc", "terminated", true, "from the responder had a wrong CRC"},
  {"marker_is_wrong", "bad_marker", "terminated", true, "from the responder had a marker", "", {"--markers", "--no-crc"}},
  {"sends_with_immediate", "closed", "closed", false, "in order", "immediate data"},
};
// clang-format on

json play(const char* scene, const Arguments& options = {}) {
  return Recorded{options, provoke(scene)}.report().at("connections");
}

class Cause : public testing::TestWithParam<Story> {};

TEST_P(Cause, IsNamed) {
  const Story& story = GetParam();
  const json connections = play(story.scene, story.options);
  ASSERT_FALSE(connections.empty());
  const json& last = connections.back();
  SCOPED_TRACE(connections.dump(1));
  EXPECT_EQ(last.at("cause"), story.cause);
  EXPECT_EQ(last.at("outcome"), story.outcome);
  EXPECT_EQ(last.at("failed"), story.fails);
  EXPECT_THAT(last.at("summary").get<std::string>(), ContainsRegex(story.summary));
  if (*story.note != '\0') {
    EXPECT_THAT(last.at("notes").dump(), ContainsRegex(story.note));
  }
  if (story.fails) {
    EXPECT_TRUE(last.at("advice").is_string());
  }
}

INSTANTIATE_TEST_SUITE_P(Explain, Cause, testing::ValuesIn(kStories),
                         [](const auto& story) { return story.param.scene; });

TEST(Causes, LeaveOutAFailedBindThatTheProgramGotPast) {
  EXPECT_EQ(play("tries_another_port"), json::array());
}

TEST(Causes, IncludeAPathThatDropsLargePackets) {
  const json connections =
      Recorded{{"--silence-ms", "1000"},
               provoke("large_packets_are_dropped"),
               {"unshare", "-rn", "sh", "-c", R"(ip link set lo up && exec "$@")", "sh"}}
          .report()
          .at("connections");
  ASSERT_EQ(connections.size(), 1);
  EXPECT_EQ(connections[0].at("cause"), "mtu_black_hole") << connections;
}

TEST(Causes, IncludeAMissingRoute) {
  const json connections =
      Recorded{{}, {"rping", "-c", "-a", "192.0.2.2", "-C", "1"}, {"unshare", "-rn"}}.report().at(
          "connections");
  ASSERT_EQ(connections.size(), 1);
  EXPECT_EQ(connections[0].at("cause"), "no_route");
  EXPECT_EQ(connections[0].at("outcome"), "unreachable");
  EXPECT_THAT(connections[0].at("summary").get<std::string>(),
              ContainsRegex("cannot reach 192.0.2.2:7174: .*ADDR_ERROR with ENETUNREACH"));
}

// Without the event that says it was a fault, an outage looks as it does on an adapter.
TEST(Causes, IncludeAPortGoingDownAndADeviceGoingAway) {
  const TracedUser user;
  const std::filesystem::path trace = user.account().home() / "trace";
  user.lttng({"create", "--output", trace});
  user.lttng({"enable-event", "-u", "iwarp_*", "--exclude", "iwarp_cm:fault"});
  user.lttng({"add-context", "-u", "-t", "vpid"});
  user.lttng({"start"});
  for (const std::string outage : {"port-down", "remove"}) {
    const std::uint16_t port = free_port();
    const Process server{user.on_iwarp0(rping("-s", port))};
    ASSERT_TRUE(wait_until_listening(port));
    EXPECT_FALSE(run(user.on_iwarp0(rping("-c", port), {"--fault", outage + " after 8 messages"}))
                     .timed_out);
  }
  user.lttng({"destroy"});
  const tools::Report report = tools::analyse({{trace}});
  ASSERT_EQ(report.connections.size(), 2);
  EXPECT_EQ(report.connections[0].diagnosis.cause, "port_down");
  EXPECT_EQ(report.connections[1].diagnosis.cause, "device_removed");
}

// Where the machine has a device, the new mount namespace hides it.
TEST(Causes, IncludeAMissingDevice) {
  const TemporaryDirectory trace;
  run({{"unshare", "-rm", "sh", "-c", R"(mount -t tmpfs none /sys/class && exec "$@")", "sh",
        iwarp_command(), "trace", "--output", trace.path(), "--", "rping", "-s"}});
  const json connections =
      json::parse(run_iwarp({"explain", "--json", trace.path()}).out).at("connections");
  ASSERT_EQ(connections.size(), 1);
  EXPECT_EQ(connections[0].at("cause"), "no_device");
}

}  // namespace
}  // namespace iwarp::test
