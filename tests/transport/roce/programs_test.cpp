// Stock programs for RoCE as an ordinary user, on one host and on two, with no further option.
#include <sstream>

#include "tests/support/network_namespace.hpp"
#include "tests/transport/dropin/stock_programs.hpp"

namespace iwarp::test {
namespace {

class RoceHosts : public StockPrograms {
 protected:
  RoceHosts() { left.join(right); }

  static Host on(const NetworkNamespace& network, bool is_strict) {
    // Debian 13's ucx_perftest wants to be started by mpirun unless it has a terminal.
    const Arguments on_a_terminal{"sh", "-c", R"(exec "$@" </dev/ptmx)", "sh"};
    return {"192.0.2.1", network.enter() + on_a_terminal,
            Arguments{"--device", "roce"} + (is_strict ? Arguments{"--strict"} : Arguments{})};
  }

  NetworkNamespace left;
  NetworkNamespace right;
};

Pairing rping() {
  return {"rping", "rping -s -a HOST -p PORT", "rping -c -a HOST -p PORT -C 3 -V -v",
          "rdma-ping-2"};
}

Pairing pingpong(const std::string& type, int gid) {
  const std::string line = "ibv_" + type + "_pingpong -p PORT -n 50 -g " + std::to_string(gid);
  return {type + "_pingpong_gid" + std::to_string(gid), line, line + " HOST", "50 iters"};
}

Pairing perftest_of(const std::string& tool, const std::string& type, bool with_rdma_cm) {
  Pairing pairing = perftest(tool, with_rdma_cm);
  const std::string more = " -s 1000 -c " + type;
  return {pairing.name + '_' + type, pairing.server + more, pairing.client + more, pairing.proof};
}

Pairing ucx(const std::string& transports, const std::string& test) {
  const std::string line = "env UCX_TLS=" + transports + " ucx_perftest -p PORT";
  return {"ucx_" + transports.substr(0, 2) + '_' + test, line,
          line + " HOST -n 200 -w 10 -s 20000 -t " + test, "Final: +200"};
}

class RoceProgram : public RoceHosts, public testing::WithParamInterface<Pairing> {};

INSTANTIATE_TEST_SUITE_P(
    Stock, RoceProgram,
    testing::Values(rping(),
                    Pairing{"ucmatose", "ucmatose -p PORT -c 20", "ucmatose -p PORT -c 20 -s HOST",
                            "return status 0"},
                    pingpong("rc", 1), pingpong("rc", 5), pingpong("uc", 3), pingpong("ud", 1),
                    pingpong("srq", 3), perftest("ib_write_bw", false),
                    perftest("ib_read_lat", true), perftest("ib_atomic_bw", false),
                    perftest_of("ib_send_bw", "UD", false), perftest_of("ib_send_lat", "UD", true),
                    perftest_of("ib_write_bw", "UC", false), fi_pingpong("msg"),
                    ucx("rc_verbs,ud_verbs", "tag_bw"), ucx("ud_verbs", "tag_lat")),
    name_of);

TEST_P(RoceProgram, WorksOnOneHost) {
  expect_to_work(GetParam(), on(left, false), on(left, false));
}

TEST_P(RoceProgram, WorksBetweenTwoHosts) {
  expect_to_work(GetParam(), on(left, false), on(right, false));
}

// perftest with -R is not one: its client connects without waiting for the server's second listen.
TEST_F(RoceHosts, RunAConformingProgramWhenStrict) {
  expect_to_work(rping(), on(left, true), on(right, true));
  expect_to_work(pingpong("rc", 3), on(left, true), on(right, true));
  expect_to_work(perftest("ib_write_bw", false), on(left, true), on(right, true));
}

TEST_F(RoceHosts, ShareAMulticastGroup) {
  const std::string line = "stdbuf -oL mckey -m 239.1.2.3 -C 5 -b ";
  Process member{under_iwarp(line + "192.0.2.1", on(left, false))};
  ASSERT_TRUE(wait_until([&] { return member.out().find("joined") != std::string::npos; }));
  const Result sent = run(under_iwarp(line + "192.0.2.2 -s", on(right, false)));
  EXPECT_TRUE(sent.succeeded()) << sent;
  const Result received = member.wait();
  EXPECT_THAT(received.out, testing::HasSubstr("data transfers complete")) << received;
}

TEST_F(RoceHosts, PassTheListedTestsOfPyverbs) {
  const Result result = run_pyverbs("--dev roce0", on(left, false));
  std::istringstream names{read_file(source_directory() / "tests/transport/roce/pyverbs.txt")};
  int count = 0;
  for (std::string name; names >> name; ++count) {
    const std::size_t begin = result.err.find('(' + name + ')');
    ASSERT_NE(begin, std::string::npos) << name << " did not run: " << result.err;
    const std::size_t end = result.err.find("\ntest", begin);
    EXPECT_THAT(result.err.substr(begin, end - begin),
                testing::ContainsRegex("(\\.\\.\\. |\n)ok(\n|$)"));
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace iwarp::test
