#include "tests/tools/causes/recorded.hpp"

#include <algorithm>
#include <csignal>

namespace iwarp::test {
namespace {

void expect_to_end(const Arguments& command) {
  const Result played = run({command});
  EXPECT_FALSE(played.timed_out || played.signal == SIGABRT) << played;
}

}  // namespace

Arguments provoke(const std::string& scene) {
  return {build_directory() / "tests/bin/provoke", scene};
}

Recorded::Recorded(const Arguments& options, const Arguments& command, const Arguments& wrapper) {
  expect_to_end(wrapper + Arguments{iwarp_command(), "run", "--trace", trace_.path()} + options +
                Arguments{"--"} + command);
}

// explain passes over the events of a provider that it does not know.
Recorded::Recorded(WithTracer traced) {
  expect_to_end(
      Arguments{iwarp_command(), "trace", "--output", trace_.path(), "--", iwarp_command(), "run"} +
      traced.options + Arguments{"--"} + traced.command);
  const Result renamed = run({{"sh", "-ec", R"(for file in $(find "$0" -name metadata); do
      text=$(babeltrace2 --output-format=ctf-metadata "${file%/*}")
      printf '%s\n' "$text" | sed -E 's/iwarp_(cm:|rdma:(stall|posted_in_error|unsupported))/other_\1/' >"$file"
      done)",
                               trace_.path()}});
  EXPECT_TRUE(renamed.succeeded()) << renamed;
}

Recorded Recorded::as_on_an_adapter(const Arguments& options, const Arguments& command) {
  return Recorded{WithTracer{options, command}};
}

Result Recorded::explain(const Arguments& options) const {
  return run_iwarp(Arguments{"explain", trace_.path()} + options);
}

nlohmann::json Recorded::report() const {
  const Result result = explain({"--json"});
  nlohmann::json report = nlohmann::json::parse(result.out);
  const auto has_failure = [&](const char* list) {
    return std::ranges::any_of(
        report.at(list), [](const nlohmann::json& item) { return item.at("failed").get<bool>(); });
  };
  const int verdict = has_failure("connections") || has_failure("notes") ? 1 : 0;
  EXPECT_EQ(result.exit_code, report.at("no_verdict").is_null() ? verdict : 2) << result;
  return report;
}

}  // namespace iwarp::test
