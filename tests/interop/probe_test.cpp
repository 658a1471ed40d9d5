// iwarp probe against Linux's siw, with Wireshark's dissectors watching what it sends.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"

namespace iwarp::test {
namespace {

using nlohmann::json;

class ProbeSiw : public testing::Test {
 protected:
  json probe(const std::string& host, const Arguments& options) const {
    const Arguments command{iwarp_command(), "probe", "--json", "--timeout-ms", "20000"};
    const Result result =
        run(lab_.on_host(command + options + Arguments{host + ':' + port_}), 5 * kPatience);
    EXPECT_EQ(result.exit_code, 1) << result;
    return json::parse(result.out);
  }

  static Arguments rules_broken(const json& report) {
    Arguments rules;
    for (const json& departure : report.at("departures")) rules.push_back(departure.at("rule"));
    return rules;
  }

  // What tshark makes of the probe's packets.
  std::string decoded() const {
    return run({{"tshark", "-r", capture_, "-V", "-o", "tcp.try_heuristic_first:TRUE", "-Y",
                 "tcp.dstport == " + port_}})
        .out;
  }

  static std::size_t occurrences(std::string_view part, std::string_view text) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos;
         at = text.find(part, at + 1))
      ++count;
    return count;
  }

  Lab lab_{"default"};
  std::string port_ = std::to_string(kRpingPort);
  TemporaryDirectory scratch_;
  std::string capture_ = scratch_ / "probe.pcap";
};

TEST_F(ProbeSiw, FindsItsLimitsAndDepartures) {
  const Process listener{
      lab_.on_guest({build_directory() / "tests/bin/persistent_listener", "::", port_, "accept"})};
  ASSERT_TRUE(lab_.wait_until_guest_listens(kRpingPort)) << listener.err();
  const Process tcpdump{
      lab_.on_host({"tcpdump", "-Z", "root", "-i", "tap0", "-U", "--immediate-mode", "-s", "4096",
                    "-B", "8192", "-w", capture_, "ip6"})};
  ASSERT_TRUE(wait_until([&] { return tcpdump.err().find("listening on") != std::string::npos; }));

  const std::string host = '[' + std::string{kIpv6.guest} + ']';
  const json report = probe(host, {});
  SCOPED_TRACE(report.dump(2));
  EXPECT_EQ(report.at("stopped"), nullptr);
  EXPECT_EQ(report.at("markers"), R"({"on_request": "refused", "demanded": false})"_json);
  EXPECT_EQ(report.at("private_data"), R"({"revision_1": {"limit": 256, "beyond": "closed"},
                                           "revision_2": {"limit": 252, "beyond": "closed"}})"_json);
  EXPECT_EQ(report.at("rtr"), R"({"send": false, "write": true, "read": true})"_json);
  EXPECT_EQ(report.at("crc"), R"({"supported": true, "demanded": false})"_json);
  EXPECT_THAT(rules_broken(report), testing::ElementsAre("markers_refused", "unnegotiated_depth"));

  // tshark does not put the split request together.
  const std::size_t whole_requests = report.at("connections").get<std::size_t>() - 1;
  std::string packets;
  ASSERT_TRUE(wait_until([&] {
    packets = decoded();
    return occurrences("Request frame header", packets) >= whole_requests;
  }));
  EXPECT_GT(occurrences("OpCode: Read Request", packets), 0);
  EXPECT_GT(occurrences("(Good CRC32)", packets), 0);
  EXPECT_EQ(occurrences("Bad CRC32", packets), 0);
  EXPECT_EQ(occurrences("Malformed", packets), 0);

  EXPECT_THAT(rules_broken(probe(host, {"--malformed"})),
              testing::ElementsAre("markers_refused", "unnegotiated_depth", "terminate_layout"));
}

}  // namespace
}  // namespace iwarp::test
