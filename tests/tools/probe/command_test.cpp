// The command, against our own listener and against what is none.
#include <optional>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/probe/scripted_listener.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ProbeCommand : public testing::Test {
 protected:
  void start(const Arguments& options, const Arguments& program) {
    server_.emplace(
        Command{Arguments{iwarp_command(), "run"} + options + Arguments{"--"} + program});
    ASSERT_TRUE(wait_until_listening(number_)) << server_->err();
  }

  void start_persistent(const Arguments& options, const char* answer = "accept",
                        const char* host = "127.0.0.1") {
    start(options, {build_directory() / "tests/bin/persistent_listener", host, port_, answer});
  }

  Result probe(const Arguments& options, const std::string& host = "127.0.0.1") const {
    return run_iwarp(Arguments{"probe", "--timeout-ms", "30000", host + ':' + port_} + options);
  }

  // Of a listener that lasts, and has no departure.
  json clean_report(const std::string& host = "127.0.0.1") const {
    const Result result = probe({"--json", "--malformed"}, host);
    EXPECT_TRUE(result.succeeded()) << result;
    EXPECT_EQ(result.err, "");
    json report = json::parse(result.out);
    EXPECT_EQ(report.at("departures"), json::array());
    EXPECT_EQ(report.at("malformed").size(), 8);
    return report;
  }

  static void expect_every_fault_caught(const json& report) {
    for (const json& trial : report.at("malformed")) {
      const bool in_stream = trial.at("expected").get<std::string>().starts_with("Terminate");
      EXPECT_EQ(trial.at("answer"), in_stream ? "terminated" : "closed") << trial;
    }
    EXPECT_EQ(report.at("markers").at("on_request"), "honoured");
    EXPECT_EQ(report.at("crc").at("supported"), true);
    EXPECT_EQ(report.at("notes"), json::array());
  }

  std::uint16_t number_ = free_port();
  std::string port_ = std::to_string(number_);
  std::optional<Process> server_;
};

TEST_F(ProbeCommand, OurListenerByDefault) {
  start_persistent({});
  const json report = clean_report("localhost");
  expect_every_fault_caught(report);
  EXPECT_EQ(report.at("target"), "127.0.0.1:" + port_);
  for (const json& supported : report.at("mpa")) EXPECT_EQ(supported, true);
  for (const json& supported : report.at("rtr")) EXPECT_EQ(supported, true);
  EXPECT_EQ(report.at("crc").at("demanded"), true);
  EXPECT_EQ(report.at("markers").at("demanded"), false);
  EXPECT_EQ(report.at("private_data").at("revision_2").at("limit"), 508);
}

TEST_F(ProbeCommand, OurStrictListenerOverIpv6) {
  start_persistent({"--strict"}, "accept", "::1");
  const json report = clean_report("[::1]");
  expect_every_fault_caught(report);
  EXPECT_EQ(report.at("target"), "[::1]:" + port_);
}

TEST_F(ProbeCommand, OurListenerAskingForMarkers) {
  start_persistent({"--markers"});
  const json report = clean_report();
  expect_every_fault_caught(report);
  EXPECT_EQ(report.at("markers").at("demanded"), true);
}

TEST_F(ProbeCommand, OurListenerWithoutCrc) {
  start_persistent({"--no-crc"});
  const json report = clean_report();
  expect_every_fault_caught(report);
  EXPECT_EQ(report.at("crc").at("demanded"), false);
}

TEST_F(ProbeCommand, OurListenerInRevision1) {
  start_persistent({"--mpa-revision", "1"});
  const json report = clean_report();
  expect_every_fault_caught(report);
  EXPECT_EQ(report.at("mpa"), R"({"revision_1": true, "revision_2": false, "enhanced": false,
      "client_server": true, "peer_to_peer": false, "split_request": true})"_json);
  EXPECT_EQ(report.at("private_data"),
            R"({"revision_1": {"limit": 512, "beyond": null}, "revision_2": null})"_json);
}

TEST_F(ProbeCommand, OurListenerRejectingEverybody) {
  start_persistent({}, "reject");
  const json report = clean_report();
  EXPECT_EQ(report.at("mpa"), R"({"revision_1": true, "revision_2": true, "enhanced": true,
      "client_server": null, "peer_to_peer": null, "split_request": true})"_json);
  EXPECT_EQ(report.at("crc"), R"({"supported": null, "demanded": null})"_json);
  EXPECT_EQ(report.at("private_data"), R"({"revision_1": null, "revision_2": null})"_json);
  EXPECT_THAT(report.at("notes").dump(), HasSubstr("Every request was rejected"));
}

TEST_F(ProbeCommand, PersistentRping) {
  start({}, {"rping", "-s", "-P", "-a", "127.0.0.1", "-p", port_});
  const Result result = probe({"--malformed"});
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(
      lines_of(result.out),
      testing::IsSupersetOf(
          {"  MPA revisions              1: yes, 2: yes", "  IRD/ORD for 2/8            8/2",
           "  Private data, revision 2   508 bytes; all that the RFCs allow",
           "  bad_crc                    Terminate 2/0/2   expected: Terminate 2/0/2",
           "No departure from the RFCs"}));
}

TEST_F(ProbeCommand, PlainRpingGivesWhatOneConnectionShows) {
  start({}, {"rping", "-s", "-a", "127.0.0.1", "-p", port_});
  const Result result = probe({});
  EXPECT_EQ(result.exit_code, 2) << result;
  EXPECT_THAT(result.err, HasSubstr("needs a persistent listener"));
  EXPECT_THAT(
      lines_of(result.out),
      testing::IsSupersetOf({"  MPA revisions              1: unknown, 2: yes",
                             "  CRC                        supported: yes, demanded: unknown",
                             "  Split request              unknown",
                             "No departure from the RFCs in the checks that were run"}));
}

TEST_F(ProbeCommand, ADepartureExitsWith1AndItsBytesAreHarmless) {
  const ScriptedListener listener{[](Call& call) {
    if (call.number == 1) return;
    call.reply = {ascii("\x1b[2J\xff")};
    call.hangs_up = true;
  }};
  const Result result = run_iwarp({"probe", listener.address()});
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out, HasSubstr("1 departure from the RFCs\n  RFC 5044 section 7.1.1     a "
                                    "request was answered with 0x1b5b324aff\n"));
}

TEST_F(ProbeCommand, SaysThatNothingListens) {
  EXPECT_THAT(probe({"--json"}), is_complaint_about("nothing listens at 127.0.0.1:" + port_));
}

TEST_F(ProbeCommand, SaysWhatIsNotIwarp) {
  const auto probe_script = [](const Script& script, const char* timeout = "30000") {
    return run_iwarp({"probe", "--timeout-ms", timeout, ScriptedListener{script}.address()});
  };
  const auto greet = [](Call& call) {
    call.reply = {ascii("SSH-2.0\r\n")};
    call.hangs_up = true;
  };
  EXPECT_THAT(probe_script(greet),
              is_complaint_about(R"(not an iWARP listener: it answered with "SSH-2.0\r\n")"));
  EXPECT_THAT(probe_script([](Call& call) { call.reply = call.request; }),
              is_complaint_about("it answered with 0x4d5041"));
  EXPECT_THAT(probe_script([](Call& call) { call.close(); }),
              is_complaint_about("closes every connection without an MPA reply"));
  EXPECT_THAT(probe_script([](Call& call) { call.hangs = true; }, "300"),
              is_complaint_about("sent no MPA reply within 300 ms"));
}

TEST_F(ProbeCommand, RefusesBadArguments) {
  const std::pair<Arguments, const char*> cases[] = {
      {{}, "ADDRESS is required"},
      {{"127.0.0.1"}, "a port from 1 to 65535"},
      {{"127.0.0.1:0"}, "a port from 1 to 65535"},
      {{"127.0.0.1:65536"}, "a port from 1 to 65535"},
      {{":" + port_}, "the host is missing"},
      {{"::1:" + port_}, "goes in brackets"},
      {{"127.0.0.256:" + port_}, "the IP address is malformed"},
      {{"[127.0.0.1]:" + port_}, "the IP address is malformed"},
      {{"--timeout-ms", "0", "127.0.0.1:" + port_}, "--timeout-ms"}};
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(run_iwarp(Arguments{"probe"} + arguments), is_complaint_about(cause)) << cause;
  }
}

}  // namespace
}  // namespace iwarp::test
