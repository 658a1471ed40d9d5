#include "tools/demo/demo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/demo/scenes.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/output/output.hpp"
#include "tools/record/recording.hpp"
#include "tools/run/run.hpp"
#include "transport/link/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

struct Take {
  Scene scene;
  LoopbackPort port;
};

fs::path make_temporary_directory() {
  std::string path = fs::temp_directory_path() / "iwarp-demo-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw_error(errno, "cannot make a directory for the trace");
  }
  return path;
}

fs::path record(const std::vector<Take>& takes, const fs::path& directory) {
  unsetenv(kTraceVariable);  // or each run would make a recording of its own
  const Recording recording{directory, Detail::connections};
  for (const auto& [scene, port] : takes) scene.play(port);
  return recording.trace();
}

const Connection* connection_of(const Take& take, const Report& report) {
  const std::string address = fmt::format("{}:{}", LoopbackPort::kHost, take.port.number());
  const auto found = std::ranges::find_if(report.connections, [&](const Connection& connection) {
    return connection.address_of(Role::responder) == address;
  });
  return found != report.connections.end() ? &*found : nullptr;
}

// Returns whether the scene came out as intended.
bool show(const Take& take, std::size_t number, const Report& report) {
  const std::string title = fmt::format("{}. {}", number, take.scene.title);
  fmt::print("{}\n{}\n", styled(Style::bold, title), std::string(title.size(), '-'));
  const Connection* connection = connection_of(take, report);
  if (connection != nullptr) fmt::print("{}\n", as_text(*connection));
  if (connection != nullptr && connection->diagnosis.outcome == take.scene.outcome) return true;
  std::fflush(stdout);
  say(fmt::format("connection {} should have ended as {}", number, take.scene.outcome));
  return false;
}

}  // namespace

int demo(const fs::path& output) {
  std::vector<Take> takes;
  for (const Scene& scene : scenes()) takes.push_back({scene});
  say(fmt::format("recording {} iWARP connections on loopback with LTTng", takes.size()));
  const fs::path trace = record(takes, output.empty() ? make_temporary_directory() : output);

  const Report report = analyse({{trace}});
  if (!report.gaps.damage.empty()) throw std::runtime_error{report.gaps.damage.front()};
  bool as_intended = true;
  for (std::size_t index = 0; index < takes.size(); ++index) {
    as_intended &= show(takes[index], index + 1, report);
  }
  fmt::print("{}{}", totals_as_text(report),
             as_intended ? "That is as intended: one that works and three ways to fail.\n" : "");
  fmt::print(
      "\nAll of the above was read back from the trace. Next:\n"
      "  {0} explain --json {1}\n"
      "  babeltrace2 {1}\n"
      "  {0} run --trace my-trace -- YOUR-PROGRAM\n",
      program_invocation_name, trace.string());
  return as_intended ? kExitOk : kExitFoundFailure;
}

}  // namespace iwarp::tools
