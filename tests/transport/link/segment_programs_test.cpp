// Programs under `iwarp run --handshake segment`, and their traces.
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/process.hpp"
#include "tests/transport/link/plain_peer.hpp"
#include "tests/transport/link/transitions.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;

Command traced(const std::string& handshake, const TemporaryDirectory& trace,
               const Arguments& program) {
  return {
      Arguments{iwarp_command(), "run", "--handshake", handshake, "--trace", trace.path(), "--"} +
      program};
}

// Only the kernel link infers, which also shows that the check can fail.
void expect_handshake_by(const std::string& handshake, const TemporaryDirectory& trace) {
  const Transitions transitions{trace.path()};
  EXPECT_THAT(transitions.states_entered(), testing::Contains("OFFLOADED"));
  EXPECT_EQ(transitions.inferred_in_handshakes().empty(), handshake == "segment") << handshake;
}

TEST(SegmentPrograms, RpingWorksAgainstTheKernelLinkAndNothingIsInferred) {
  std::uint16_t port = 7000;
  for (const char* address : {"127.0.0.1", "::1"}) {
    for (const auto& [serving, calling] : {std::pair{"segment", "kernel"}, {"kernel", "segment"}}) {
      SCOPED_TRACE(std::string{serving} + " serves on " + address);
      const Arguments common{"-a", address, "-p", std::to_string(++port), "-C", "3",
                             "-S", "60000", "-V"};
      const TemporaryDirectory server_trace;
      const TemporaryDirectory client_trace;
      Process server{traced(serving, server_trace, Arguments{"rping", "-s"} + common)};
      ASSERT_TRUE(wait_until_listening(port)) << server.err();
      const Result client = run(traced(calling, client_trace, Arguments{"rping", "-c"} + common));
      ASSERT_TRUE(client.succeeded()) << client;
      const Result served = server.wait();
      ASSERT_TRUE(served.succeeded()) << served;
      expect_handshake_by(serving, server_trace);
      expect_handshake_by(calling, client_trace);
    }
  }
}

// Such a callee asks the kernel who owns the caller's socket.
TEST(SegmentPrograms, QueuePairsAreConnectedByHandByTheirLids) {
  const Arguments pingpong{iwarp_command(),   "run", "--handshake", "segment", "--",
                           "ibv_rc_pingpong", "-n",  "10",          "-p",      "7174"};
  Process server{{pingpong}};
  ASSERT_TRUE(wait_until_listening(7174)) << server.err();
  const Result client = run({pingpong + Arguments{"127.0.0.1"}});
  EXPECT_THAT(client.out, HasSubstr("10 iters")) << client;
  EXPECT_TRUE(server.wait().succeeded());
}

TEST(SegmentPrograms, RealConnectionsPassThroughEveryState) {
  const TemporaryDirectory trace;
  const Result result =
      run(traced("segment", trace,
                 {std::filesystem::read_symlink("/proc/self/exe"),
                  "--gtest_filter=*.AWildcardListener*:*.CarriesARejection:*.SendsALostFin*:"
                  "*.ResetsWhatAClosedListener*"}));
  ASSERT_TRUE(result.succeeded()) << result;
  const Transitions transitions{trace.path()};
  ASSERT_THAT(transitions.states_entered(),
              testing::UnorderedElementsAre(
                  "INITED", "LISTENING", "SYN_RCVD", "SYN_SENT", "ONE_SIDE_ESTABLISHED",
                  "ESTABLISHED", "ACCEPTING", "MPAREQ_SENT", "MPAREQ_RCVD", "MPAREJ_RECVD",
                  "OFFLOADED", "FIN_WAIT1", "FIN_WAIT2", "CLOSE_WAIT", "TIME_WAIT", "LAST_ACK",
                  "CLOSING", "LISTENER_DESTROYED", "CLOSED"));
  EXPECT_EQ(transitions.all.front().from, "UNKNOWN");
  EXPECT_THAT(transitions.inferred_in_handshakes(), testing::IsEmpty());
}

Command without(const std::string& capabilities, const Arguments& program) {
  return {Arguments{"setpriv", "--inh-caps", capabilities, "--bounding-set", capabilities} +
          program};
}

TEST(SegmentPrograms, RunNamesTheMissingCapabilitiesAndStartsNothing) {
  for (const auto& [dropped, named] : {std::pair{"-net_raw", "lacks CAP_NET_RAW ("},
                                       {"-net_admin", "lacks CAP_NET_ADMIN ("},
                                       {"-all", "lacks CAP_NET_RAW and CAP_NET_ADMIN ("}}) {
    const Result result = run(without(
        dropped, {iwarp_command(), "run", "--handshake", "segment", "--", "echo", "started"}));
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr(named), HasSubstr("unshare -rn")));
  }
}

TEST(SegmentPrograms, TheLibraryNamesThemToo) {
  const Result result = run(without(
      "-all", {iwarp_command(), "run", "--", "env", "IWARP_HANDSHAKE=segment", "ibv_devinfo"}));
  EXPECT_FALSE(result.succeeded());
  EXPECT_THAT(result.err, HasSubstr("lacks CAP_NET_RAW and CAP_NET_ADMIN"));
}

TEST(SegmentPrograms, AProcessThatExitsResetsWhatItWasOpening) {
  Process server{{{iwarp_command(), "run", "--handshake", "segment", "--", "rping", "-s", "-a",
                   "127.0.0.1", "-p", "7174"}}};
  ASSERT_TRUE(wait_until_listening(7174)) << server.err();
  const PlainPeer silent;
  silent.connect(7174);
  EXPECT_TRUE(run({{iwarp_command(), "run", "--", "rping", "-c", "-a", "127.0.0.1", "-p", "7174",
                    "-C", "1"}})
                  .succeeded());
  EXPECT_TRUE(server.wait().succeeded());
  EXPECT_EQ(silent.end(), ECONNRESET);
}

}  // namespace
}  // namespace iwarp::test
