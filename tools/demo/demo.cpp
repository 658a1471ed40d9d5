#include "tools/demo/demo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "tools/common/errors.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/temporary_directory.hpp"
#include "tools/common/terminal.hpp"
#include "tools/demo/scenarios.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/output/html.hpp"
#include "tools/explain/output/prose.hpp"
#include "tools/explain/output/text.hpp"
#include "tools/record/recording.hpp"
#include "tools/run/run.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

struct Take {
  Scenario scenario;
  LoopbackPort port;
};

void print_heading(std::string_view heading) {
  fmt::print("{}\n{}\n", styled(Style::bold, heading), std::string(heading.size(), '-'));
}

// The scenarios run in turn, so they have the numbers that explain gives their connections.
fs::path record(const std::vector<Take>& takes, const fs::path& directory) {
  unsetenv(kTraceVariable);  // or each run would make a recording of its own
  const Recording recording{directory, Detail::connections};
  print_heading("Recording one connection that works and three that fail");
  std::size_t number = 0;
  for (const auto& [scenario, port] : takes) {
    fmt::print("#{} {}\n", ++number, scenario.title);
    std::fflush(stdout);
    scenario.run(port);
  }
  return recording.trace();
}

bool ended_as_intended(const Take& take, const Report& report) {
  const std::string address = fmt::format("{}:{}", LoopbackPort::kHost, take.port.number());
  return std::ranges::any_of(report.connections, [&](const Connection& connection) {
    return connection.address_of(Role::responder) == address &&
           connection.diagnosis.outcome == take.scenario.outcome;
  });
}

void show(const Listing& listing) {
  const std::size_t width = output_width();
  if (!listing.entries.empty()) {
    fmt::print("\n");
    print_heading("The steps of #1, read back from the trace");
    fmt::print("{}", evidence_as_text(*listing.entries.front().connection, width));
  }
  fmt::print("\n");
  print_heading("The diagnosis");
  fmt::print("{}", listing_as_text(listing, width));
}

}  // namespace

int demo(const fs::path& output) {
  std::vector<Take> takes;
  for (const Scenario& scenario : scenarios()) takes.push_back({scenario});
  const fs::path trace =
      record(takes, output.empty() ? make_temporary_directory("iwarp-demo") : output);

  const Report report = analyse({{trace}});
  if (!report.gaps.damage.empty()) throw std::runtime_error{report.gaps.damage.front()};
  const Listing listing = list(report);
  const fs::path page = trace / "report.html";
  OutputFile{page}.write(listing_as_html(listing, {trace}));

  show(listing);
  fmt::print(
      "\nNext:\n"
      "  {0} explain --connection 2 {1}\n"
      "  babeltrace2 {1}\n"
      "  {0} run --trace my-trace -- YOUR-PROGRAM\n"
      "\nThe report, for a browser: {2}\n",
      program_invocation_name, trace.string(), page.string());
  std::fflush(stdout);

  int exit_code = kExitOk;
  for (std::size_t index = 0; index < takes.size(); ++index) {
    if (ended_as_intended(takes[index], report)) continue;
    say(fmt::format("connection {} should have ended as {}", index + 1,
                    takes[index].scenario.outcome));
    exit_code = kExitFoundFailure;
  }
  return exit_code;
}

}  // namespace iwarp::tools
