#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;

constexpr const char* kTotals =
    "4 connections: 3 failed (1 refused, 1 rejected, 1 timed_out), 1 closed\n";

TEST(Demo, EndsWithTheDiagnosisAndKeepsTheTraceAndTheReport) {
  const Account account = Account::ordinary();
  const Result demo = run(account.iwarp({"demo", "--output", "kept"}));
  ASSERT_TRUE(demo.succeeded()) << demo;
  EXPECT_THAT(demo.out, HasSubstr("- MPA request -"));
  EXPECT_THAT(demo.out, testing::EndsWith("kept/run-1/report.html\n"));
  EXPECT_THAT(read_file(account.home() / "kept/run-1/report.html"), HasSubstr("not today"));

  const Result explained = run(account.iwarp({"explain", "kept"}));
  EXPECT_EQ(explained.exit_code, 1) << explained;
  EXPECT_THAT(explained.out, testing::StartsWith(kTotals));
  EXPECT_THAT(demo.out, HasSubstr(explained.out));
}

// Given an empty string, babeltrace2 would show the reject's data in the requests that follow it.
TEST(Demo, LeavesNoTextEmptyForBabeltraceToFillIn) {
  const Account account = Account::ordinary();
  const Result demo = run(account.iwarp({"demo", "--output", "kept"}));
  ASSERT_TRUE(demo.succeeded()) << demo;
  const Arguments requests = trace_lines(account.home() / "kept", "kind = \"request\"");
  ASSERT_FALSE(requests.empty());
  EXPECT_THAT(requests, testing::Each(HasSubstr("private_data = \"none\"")));
  EXPECT_THAT(trace_lines(account.home() / "kept", " = \"\""), testing::IsEmpty());
}

TEST(Demo, FailsWhenAConnectionEndsOtherwise) {
  // An rping that does nothing when it is given the demo's short timeout.
  const TemporaryDirectory scratch;
  write_file(scratch / "rping",
             "#!/bin/sh\n[ -n \"$IWARP_TIMEOUT_MS\" ] || PATH=${PATH#*:} exec rping \"$@\"\n");
  std::filesystem::permissions(scratch / "rping", std::filesystem::perms::owner_all);
  const Result demo = run({{iwarp_command(), "demo", "--output", scratch / "trace"},
                           {{"PATH", scratch.path().string() + ':' + std::getenv("PATH")}}});
  EXPECT_EQ(demo.exit_code, 1) << demo;
  EXPECT_THAT(demo.err, HasSubstr("connection 4 should have ended as timed_out"));
}

}  // namespace
}  // namespace iwarp::test
