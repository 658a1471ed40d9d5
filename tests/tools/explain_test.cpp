// iwarp explain on real traces: fresh ones, users' own sessions, a stored one and broken ones.
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

fs::path sample_trace() { return source_directory() / "tests/tools/traces/0.1"; }

json explain_json(const Arguments& paths, int expected_exit_code) {
  const Result result = run_iwarp(Arguments{"explain", "--json"} + paths);
  EXPECT_EQ(result.exit_code, expected_exit_code) << result;
  return json::parse(result.out);
}

Arguments outcomes_in(const json& report) {
  Arguments outcomes;
  for (const json& connection : report.at("connections")) {
    outcomes.push_back(connection.at("outcome"));
  }
  return outcomes;
}

void expect_whole_rping(const json& report, std::uint16_t port) {
  ASSERT_THAT(outcomes_in(report), ElementsAre("closed"));
  const json& connection = report.at("connections")[0];
  EXPECT_EQ(connection.at("responder"), "127.0.0.1:" + std::to_string(port));
  EXPECT_EQ(connection.at("mpa").at("revision"), 2);
  EXPECT_EQ(connection.at("mpa").at("crc"), true);
  EXPECT_EQ(connection.at("terminate"), nullptr);
  for (const char* role : {"initiator", "responder"}) {
    EXPECT_EQ(connection.at("states").at(role).back(), "CLOSED") << connection;
  }
}

void play_rping(const Account& account, std::uint16_t port, const Arguments& server_options,
                const Arguments& client_options) {
  Process server{
      account.iwarp(Arguments{"run"} + server_options + Arguments{"--"} + rping("-s", port))};
  ASSERT_TRUE(wait_until_listening(port)) << server.err();
  const Result client =
      run(account.iwarp(Arguments{"run"} + client_options + Arguments{"--"} + rping("-c", port)));
  ASSERT_TRUE(client.succeeded()) << client;
  ASSERT_TRUE(server.wait().succeeded());
}

TEST(Explain, MergesTheEndsOfTwoTracesAndGuessesNothingFromOne) {
  const Account account = Account::ordinary();
  const std::uint16_t port = free_port();
  const std::string server = account.home() / "server";
  const std::string client = account.home() / "client";
  play_rping(account, port, {"--trace", server}, {"--trace", client});

  // A trace that is named twice is read once.
  const json both = explain_json({server, client, client + "/run-1"}, 0);
  EXPECT_EQ(both.at("schema"), 1);
  EXPECT_EQ(both.at("lost_events"), 0);
  expect_whole_rping(both, port);
  const json& messages = both.at("connections").at(0).at("messages");
  EXPECT_EQ(messages.at("send"), 12);
  EXPECT_EQ(messages.at("read_request"), 3);
  EXPECT_EQ(messages.at("read_response"), 3);

  const json half = explain_json({client}, 0).at("connections").at(0);
  EXPECT_EQ(half.at("initiator"), both.at("connections").at(0).at("initiator"));
  EXPECT_EQ(half.at("states").at("responder"), nullptr);
}

// What programs/mishaps.cpp leaves, from `first` on.
void expect_mishaps(const json& connections, std::size_t first, const std::string& code) {
  const json& terminated = connections.at(first);
  EXPECT_EQ(terminated.at("terminate").at("from"), "responder");
  EXPECT_THAT(terminated.at("summary").get<std::string>(), HasSubstr("sent Terminate " + code));
  const json& rejected = connections.at(first + 1);
  EXPECT_EQ(rejected.at("mpa").at("request_private_data"), "68656c6c6f");
  EXPECT_EQ(rejected.at("mpa").at("reply_private_data"), "1b5b324aff");
  EXPECT_EQ(rejected.at("messages"), nullptr);
  EXPECT_EQ(connections.at(first + 2).at("states").at("initiator").back(), "OFFLOADED");
}

TEST(Explain, TellsMishapsApartUpToTheProgramsDeath) {
  const TemporaryDirectory trace;
  const Result program =
      run_iwarp({"run", "--trace", trace.path(), "--", build_directory() / "tests/bin/mishaps"});
  ASSERT_EQ(program.signal, SIGKILL) << program;
  const json report = explain_json({trace.path()}, 1);
  ASSERT_THAT(outcomes_in(report), ElementsAre("terminated", "rejected", "open"));
  expect_mishaps(report.at("connections"), 0, "1/1/0");
}

// A release must open the traces of every earlier one. Add directories here, and change none.
TEST(Explain, OpensATraceOfVersion01) {
  const json report = explain_json({sample_trace()}, 1);
  ASSERT_THAT(outcomes_in(report), ElementsAre("closed", "rejected", "refused", "timed_out",
                                               "terminated", "rejected", "open"));
  expect_mishaps(report.at("connections"), 4, "0/1/2");
  EXPECT_EQ(report.at("connections")[2].at("mpa"), nullptr);
  EXPECT_EQ(report.at("connections")[3].at("mpa").at("reply_private_data"), nullptr);
}

// Of `rds stress --self -n 60`, with --trace-messages and a reset after 40 messages.
TEST(Explain, OpensATraceOfVersion01WithRdsAndMessages) {
  const json report = explain_json({source_directory() / "tests/tools/traces/0.1-rds"}, 1);
  ASSERT_THAT(outcomes_in(report), ElementsAre("rejected", "reset", "closed"));
  EXPECT_EQ(report.at("connections")[0].at("cause"), "rds_connect_race");
  EXPECT_EQ(report.at("connections")[1].at("cause"), "injected_fault");
  EXPECT_EQ(report.at("damage"), json::array());
  const json& peer = report.at("rds").at(1).at("peers").at(0);
  EXPECT_EQ(peer.at("peer"), "127.0.0.1:53613");
  EXPECT_EQ(peer.at("reconnects"), 1);
  EXPECT_EQ(peer.at("resent"), 3);
  EXPECT_EQ(peer.at("failures").at(0).at("connection"), 2);
}

TEST(Explain, NamesWhatIsWrongWithItsInput) {
  const TemporaryDirectory scratch;
  const auto explain = [](const fs::path& path) { return run_iwarp({"explain", path}); };
  EXPECT_THAT(run_iwarp({"explain"}), is_complaint_about("PATH"));
  EXPECT_THAT(explain(scratch / "missing"), is_complaint_about("No such file or directory"));
  EXPECT_THAT(explain(scratch.path()), is_complaint_about("empty"));
  write_file(scratch / "letter", "Dear reader");
  EXPECT_THAT(explain(scratch / "letter"), is_complaint_about("not a pcap or pcapng capture"));
  EXPECT_THAT(explain(scratch.path()), is_complaint_about("holds no LTTng trace"));
  write_file(scratch / "metadata", "Dear reader");
  EXPECT_THAT(explain(scratch.path()), is_complaint_about("is damaged"));
}

TEST(Explain, ReadsTheOtherTracesWhenOneIsCutShort) {
  const TemporaryDirectory copy;
  fs::copy(sample_trace(), copy.path(), fs::copy_options::recursive);
  for (const auto& file : fs::directory_iterator{copy / "demo"}) {
    if (file.path().filename() != "metadata") fs::resize_file(file, 100);
  }
  const Result result = run_iwarp({"explain", "--json", copy.path()});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("demo is damaged"));
  EXPECT_THAT(outcomes_in(json::parse(result.out)), ElementsAre("terminated", "rejected", "open"));
}

TEST(Explain, DoesNotHangOnMetadataThatIsCutShort) {
  const TemporaryDirectory copy;
  fs::copy(sample_trace() / "demo", copy.path());
  fs::resize_file(copy / "metadata", 1000);
  EXPECT_THAT(run_iwarp({"explain", copy.path()}), is_complaint_about("metadata is cut short"));
}

// A user's own daemon and session, with none of the contexts that `iwarp run --trace` adds.
class OwnSession : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(wait_until([&] { return try_lttng({"list"}).succeeded(); })) << daemon.err();
    lttng({"create", "--output", trace});
  }
  void lttng(const Arguments& arguments) const {
    const Result result = try_lttng(arguments);
    EXPECT_TRUE(result.succeeded()) << result;
  }
  // With the real tracing group, its members would reach the system's daemon.
  Result try_lttng(const Arguments& arguments) const {
    return run(account.command(Arguments{"lttng", "--no-sessiond", "--group=none"} + arguments));
  }

  const Account account = Account::ordinary();
  const std::string trace = account.home() / "trace";
  Process daemon{account.command({"lttng-sessiond", "--no-kernel"})};
};

TEST_F(OwnSession, RecordsTheStateMachine) {
  lttng({"enable-event", "-u", "iwarp_cm:*"});
  lttng({"start"});
  const std::uint16_t port = free_port();
  play_rping(account, port, {}, {});
  lttng({"destroy"});

  EXPECT_EQ(trace_lines(trace, "to = \"OFFLOADED\"").size(), 2);
  const json report = explain_json({trace}, 0);
  expect_whole_rping(report, port);
  EXPECT_EQ(report.at("connections").at(0).at("messages"), nullptr);
}

TEST_F(OwnSession, HasItsLostEventsReported) {
  // The consumer looks only once a second, and the buffers hold about 200 events.
  lttng({"enable-channel", "-u", "--subbuf-size=4k", "--num-subbuf=2", "--read-timer=1s", "tiny"});
  lttng({"enable-event", "-u", "--channel=tiny", "iwarp_rdma:post"});
  lttng({"start"});
  ASSERT_TRUE(run(account.command({test_program(account, "burst"), "10000"})).succeeded());
  lttng({"destroy"});

  const std::size_t kept = lines_of(run({{"babeltrace2", trace}}).out).size();
  ASSERT_LT(kept, 10000);
  EXPECT_EQ(explain_json({trace}, 2).at("lost_events"), 10000 - kept);
}

}  // namespace
}  // namespace iwarp::test
