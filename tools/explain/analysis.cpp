#include "tools/explain/analysis.hpp"

#include <algorithm>

#include "tools/explain/captures/capture_reader.hpp"
#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/diagnosis/rds.hpp"
#include "tools/explain/joining/layers.hpp"
#include "tools/explain/joining/pairing.hpp"
#include "tools/explain/joining/ripeness.hpp"
#include "tools/explain/traces/live_reader.hpp"
#include "tools/explain/traces/omissions.hpp"
#include "tools/explain/traces/trace_reader.hpp"

namespace iwarp::tools {
namespace {

bool is_capture(const std::filesystem::path& path) {
  return path == "-" || (exists(path) && !is_directory(path));
}

Report conclude(Evidence evidence) {
  Report report{pair_ends(merge_layers(std::move(evidence.ends))), std::move(evidence.gaps)};
  diagnose(report, evidence.listeners);
  diagnose_rds(report, evidence.rds);
  return report;
}

}  // namespace

Report analyse(const Inputs& inputs, const ProgressObserver& progress) {
  std::vector<std::filesystem::path> captures;
  std::vector<std::filesystem::path> directories;
  for (const auto& path : inputs.paths) (is_capture(path) ? captures : directories).push_back(path);
  const std::vector<StoredTrace> traces = find_traces(directories);

  std::uint64_t total = 0;
  for (const StoredTrace& trace : traces) total += trace.bytes;
  if (std::ranges::all_of(captures, [](const auto& file) { return is_regular_file(file); })) {
    for (const auto& file : captures) total += file_size(file);
  } else {
    total = 0;
  }
  const ProgressSink advance = [&, done = std::uint64_t{0}](std::uint64_t bytes) mutable {
    done += bytes;
    if (progress) progress(done, total);
  };

  Evidence evidence;
  evidence.gaps.damage = omissions_of(traces);
  for (const StoredTrace& trace : traces) read_trace(trace, evidence, advance);
  for (const auto& file : captures) read_capture(file, inputs.ports, evidence, advance);

  return conclude(std::move(evidence));
}

void follow(const std::string& url, const std::function<void(Report)>& deliver) {
  read_live(url, ripe_ends, [&](Evidence evidence) { deliver(conclude(std::move(evidence))); });
}

}  // namespace iwarp::tools
