// Wireshark's dissectors as a second opinion on what we put on the wire.
#include <gmock/gmock.h>

#include <csignal>
#include <sstream>
#include <tuple>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {
namespace {

using testing::ElementsAreArray;

constexpr int kRounds = 4;

// With markers, tshark 4.0 decodes no segment that holds two FPDUs, so TCP must not join them.
constexpr const char* kCaptureScript = R"(
  ip link set lo up
  echo 0 >/proc/sys/net/ipv4/tcp_autocorking
  exec tcpdump -Z root -i lo -U --immediate-mode -s 4096 -B 8192 -w "$0")";

// RDMAP's opcodes, as tshark prints them.
constexpr const char* kWrite = "Write (0x0)";
constexpr const char* kReadRequest = "Read Request (0x1)";
constexpr const char* kReadResponse = "Read Response (0x2)";
constexpr const char* kSend = "Send (0x3)";

// What follows `label` on each line that has it.
Arguments values_after(const std::string& label, const std::string& text) {
  Arguments values;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t found = line.find(label);
    if (found != std::string::npos) values.push_back(line.substr(found + label.size()));
  }
  return values;
}

// tcpdump on the loopback of a network namespace of its own.
class Capture {
 public:
  Capture() {
    if (!wait_until([&] { return !values_after("listening on", tcpdump_.err()).empty(); })) {
      throw std::runtime_error{"tcpdump did not start: " + tcpdump_.err()};
    }
  }

  pid_t pid() const { return tcpdump_.pid(); }
  Command inside(const Arguments& program) const {
    return {Arguments{"nsenter", "--net", "--target", std::to_string(pid())} + program};
  }

  // Waits for the connection's end to be on file.
  std::string decode() {
    EXPECT_TRUE(wait_until([&] {
      return !values_after("Flags [F", run({{"tcpdump", "-Z", "root", "-nr", file_}}).out).empty();
    }));
    tcpdump_.send(SIGINT);
    tcpdump_.wait();
    // Otherwise the client's random port may select another protocol. And RPC over RDMA takes
    // an empty Send for a message of its own that is cut short.
    return run({{"tshark", "-r", file_, "-V", "-o", "tcp.try_heuristic_first:TRUE",
                 "--disable-protocol", "rpcordma"}})
        .out;
  }

 private:
  TemporaryDirectory scratch_;
  std::string file_ = scratch_ / "capture.pcap";
  Process tcpdump_{{{"unshare", "--net", "sh", "-ec", kCaptureScript, file_}}};
};

Arguments expected_messages(const std::string& rtr) {
  Arguments messages;
  if (rtr == "send") messages = {kSend};
  if (rtr == "write") messages = {kWrite};
  if (rtr == "read") messages = {kReadRequest, kReadResponse};
  for (int round = 0; round < kRounds; ++round) {
    messages =
        messages + Arguments{kSend, kReadRequest, kReadResponse, kSend, kSend, kWrite, kSend};
  }
  return messages;
}

class Tshark : public testing::TestWithParam<std::tuple<bool, std::string>> {};

INSTANTIATE_TEST_SUITE_P(Rping, Tshark,
                         testing::Combine(testing::Bool(),
                                          testing::Values("none", "send", "write", "read")),
                         [](const auto& test) {
                           return (std::get<bool>(test.param) ? "markers_rtr_" : "plain_rtr_") +
                                  std::get<std::string>(test.param);
                         });

TEST_P(Tshark, FindsEveryMessageWithAGoodCrc) {
  const auto& [markers, rtr] = GetParam();
  // tshark 4.0 needs markers in both directions or neither, and loses its place when an FPDU ends
  // exactly where a marker goes. With this size none does, and each Write spans a marker. That
  // holds only without acknowledgements, whose number varies.
  const Arguments rping{iwarp_command(),
                        "run",
                        "--no-shared-memory",
                        markers ? "--markers" : "--no-markers",
                        markers ? "--strict" : "--no-strict",
                        "--rtr",
                        rtr,
                        "--",
                        "rping",
                        "-a",
                        "127.0.0.1",
                        "-p",
                        std::to_string(kRpingPort),
                        "-C",
                        std::to_string(kRounds),
                        "-S",
                        "700",
                        "-V"};
  Capture capture;
  Process server{capture.inside(rping + Arguments{"-s"})};
  ASSERT_TRUE(wait_until_listening(kRpingPort, capture.pid())) << server.err();
  const Result client = run(capture.inside(rping + Arguments{"-c"}));
  ASSERT_TRUE(client.succeeded()) << client;
  ASSERT_TRUE(server.wait().succeeded());

  const std::string decoded = capture.decode();
  const std::size_t controls = values_after("Steering Tag: 0x000000c", decoded).size();
  EXPECT_EQ(controls == 0, markers);
  const Arguments messages = expected_messages(rtr) + Arguments(controls, kWrite);
  EXPECT_THAT(values_after("Malformed", decoded), testing::IsEmpty());
  EXPECT_THAT(values_after("OpCode: ", decoded), testing::UnorderedElementsAreArray(messages));
  EXPECT_EQ(values_after("(Good CRC32)", decoded).size(), messages.size());
  EXPECT_THAT(values_after("Bad CRC32", decoded), testing::IsEmpty());
  EXPECT_THAT(values_after("Marker flag: ", decoded),
              ElementsAreArray(Arguments(2, markers ? "True" : "False")));
  EXPECT_EQ(!values_after("FPDU back pointer", decoded).empty(), markers);
}

}  // namespace
}  // namespace iwarp::test
