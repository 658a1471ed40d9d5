// The options and exit codes of iwarp explain, on a stored trace.
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Its connections are closed, rejected, refused, timed_out, terminated, rejected and open.
fs::path stored_trace() { return source_directory() / "tests/tools/traces/0.1"; }

Result explain_with(const Arguments& options) {
  return run_iwarp(Arguments{"explain"} + options + Arguments{stored_trace()});
}

std::vector<int> numbers_with(const Arguments& options) {
  const auto report = nlohmann::json::parse(explain_with(options + Arguments{"--json"}).out);
  std::vector<int> numbers;
  for (const auto& connection : report.at("connections"))
    numbers.push_back(connection.at("number"));
  return numbers;
}

TEST(ExplainCommand, ShowsStepsOnlyForTheConnectionAskedAbout) {
  const Result all = explain_with({});
  EXPECT_THAT(all.out, StartsWith("7 connections: "));
  EXPECT_THAT(all.out, Not(HasSubstr("MPAREQ_RCVD on MPA_REQUEST")));
  EXPECT_EQ(all.err, "");

  const std::string second = explain_with({"--connection", "2"}).out;
  EXPECT_THAT(second, StartsWith("1 of 7 connections: 1 failed (1 rejected)\n\n#2 rejected"));
  EXPECT_THAT(second, HasSubstr("MPAREQ_RCVD on MPA_REQUEST"));
  EXPECT_THAT(second, HasSubstr("9 bytes: \"not today\""));
  EXPECT_THAT(explain_with({"--connection", "3"}).out, HasSubstr("more times"));
  EXPECT_THAT(explain_with({"--connection", "6"}).out, HasSubstr("5 bytes: 0x1b5b324aff"));
}

TEST(ExplainCommand, KeepsNumbersUnderFilters) {
  EXPECT_THAT(numbers_with({"--outcome", "rejected"}), ElementsAre(2, 6));
  EXPECT_THAT(numbers_with({"--outcome", "refused,closed", "--outcome", "terminated"}),
              ElementsAre(1, 3, 5));

  const std::string responder =
      nlohmann::json::parse(explain_with({"--json"}).out)["connections"][3]["responder"];
  EXPECT_THAT(numbers_with({"--address", responder}), ElementsAre(4));
  EXPECT_THAT(numbers_with({"--port", responder.substr(responder.find(':') + 1)}), ElementsAre(4));
}

TEST(ExplainCommand, ExitsWithOneOnlyIfAListedConnectionFailed) {
  EXPECT_EQ(explain_with({}).exit_code, 1);
  EXPECT_EQ(explain_with({"--outcome", "closed"}).exit_code, 0);
  const Result none = explain_with({"--address", "192.0.2.1"});
  EXPECT_EQ(none.exit_code, 0);
  EXPECT_EQ(none.out, "The filters match none of 7 connections.\n");
}

TEST(ExplainCommand, WrapsToColumns) {
  const Result result =
      run({{iwarp_command(), "explain", "--connection", "5", stored_trace()}, {{"COLUMNS", "60"}}});
  EXPECT_THAT(lines_of(result.out), testing::Contains(testing::SizeIs(60)));
  EXPECT_THAT(lines_of(result.out), testing::Each(testing::SizeIs(testing::Le(60))));
}

TEST(ExplainCommand, NamesWhatIsWrongWithAnOption) {
  for (const char* port : {"0", "65536", "-1", "80x", "http"}) {
    EXPECT_THAT(explain_with({"--port", port}), is_complaint_about("1 to 65535")) << port;
  }
  for (const char* address : {"localhost", "192.0.2", "192.0.2.1:65536", "[::1", "\x1b[2J"}) {
    EXPECT_THAT(explain_with({"--address", address}), is_complaint_about("an IP address"))
        << address;
  }
  for (const char* outcome : {"broken", "closed,", "closed,broken"}) {
    EXPECT_THAT(explain_with({"--outcome", outcome}), is_complaint_about("not_iwarp")) << outcome;
  }
  EXPECT_THAT(explain_with({"--connection", "0"}), is_complaint_about("from 1"));
  EXPECT_THAT(explain_with({"--connection", "8"}), is_complaint_about("the input has 7"));
}

TEST(ExplainCommand, ReplacesThePageWholeAndLeavesNothingElse) {
  const TemporaryDirectory scratch;
  write_file(scratch / "page.html", "old");
  fs::permissions(scratch / "page.html", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_hard_link(scratch / "page.html", scratch / "held");
  fs::create_symlink("page.html", scratch / "link");

  const Result result = explain_with({"--html", scratch / "link"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, StartsWith("7 connections: "));
  EXPECT_THAT(read_file(scratch / "page.html"), testing::EndsWith("</html>\n"));
  EXPECT_EQ(fs::status(scratch / "page.html").permissions(),
            fs::status(scratch / "held").permissions());
  EXPECT_EQ(read_file(scratch / "held"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator{scratch.path()}, {}), 3);
}

TEST(ExplainCommand, NamesWhyThePageCannotBeWritten) {
  const TemporaryDirectory scratch;
  const auto write_to = [](const fs::path& page) { return explain_with({"--html", page}); };
  EXPECT_THAT(write_to(scratch / "missing/page.html"), is_complaint_about("No such file"));
  EXPECT_THAT(write_to(scratch.path()), is_complaint_about("Is a directory"));
  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), S_IRWXU), 0);
  EXPECT_THAT(write_to(scratch / "pipe"), is_complaint_about("not a regular file"));
  write_file(scratch / "first.pcap", "evidence");
  EXPECT_THAT(write_to(scratch / "first.pcap"), is_complaint_about("looks like input"));
  EXPECT_EQ(read_file(scratch / "first.pcap"), "evidence");
}

}  // namespace
}  // namespace iwarp::test
