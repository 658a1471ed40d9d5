#include "tools/bench/rig.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace iwarp::tools::bench {
namespace {

auto fails_with(const std::string& pattern) {
  return testing::ThrowsMessage<std::runtime_error>(testing::ContainsRegex(pattern));
}

Arguments tcp_end(const char* work, const char* end) {
  return {test::build_directory() / "libexec/iwarp-bench-peer", work, end, Rig::kPort, "10"};
}

TEST(BenchRig, RunsAServerAndItsClient) {
  for (const char* work : {"tcp-polled", "tcp-blocking", "tcp-stream", "tcp-cycles"}) {
    const Rig::Printed printed = Rig{}.run_pair(tcp_end(work, "server"), tcp_end(work, "client"));
    EXPECT_THAT(printed.client, testing::ContainsRegex("^(median|bandwidth|rate) [0-9]")) << work;
  }
}

TEST(BenchRig, SaysHowAProgramFailedAndWhatItPrinted) {
  EXPECT_THAT([] { Rig{}.run({"sh", "-c", "echo $((6 * 7)) >&2; exit 3"}); },
              fails_with("exited with 3. It printed:\n42"));
  EXPECT_THAT([] { Rig{}.run({"sh", "-c", "kill -KILL $$"}); }, fails_with("died: Killed"));
}

TEST(BenchRig, EndsAProgramThatOutlastsTheLimit) {
  const std::chrono::milliseconds limit{50};
  EXPECT_THAT([&] { Rig{limit}.run({"sleep", "1000"}); }, fails_with("did not end in time"));
  EXPECT_THAT([&] { Rig{limit}.run_pair({"sleep", "1000"}, {"true"}); },
              fails_with("`sleep 1000` did not listen"));
}

TEST(BenchRig, DoesNotWaitForTheServerOfAClientThatFailed) {
  EXPECT_THAT([] { Rig{}.run_pair(tcp_end("tcp-blocking", "server"), {"false"}); },
              fails_with("`false` exited with 1"));
}

}  // namespace
}  // namespace iwarp::tools::bench
