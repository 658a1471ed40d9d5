#include "tools/explain/analysis.hpp"

#include <algorithm>
#include <stdexcept>

#include "tools/explain/captures/capture_reader.hpp"
#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/diagnosis/no_verdict.hpp"
#include "tools/explain/diagnosis/program_notes.hpp"
#include "tools/explain/diagnosis/rds.hpp"
#include "tools/explain/diagnosis/superseded.hpp"
#include "tools/explain/inputs.hpp"
#include "tools/explain/joining/by_hand.hpp"
#include "tools/explain/joining/finished.hpp"
#include "tools/explain/joining/layers.hpp"
#include "tools/explain/joining/merged_captures.hpp"
#include "tools/explain/joining/pairing.hpp"
#include "tools/explain/joining/traced_wire.hpp"
#include "tools/explain/traces/live_reader.hpp"
#include "tools/explain/traces/omissions.hpp"
#include "tools/explain/traces/trace_reader.hpp"

namespace iwarp::tools {
namespace {

// A live session may yet show more.
enum class Extent : bool { whole, part };

Report conclude(Evidence evidence, Extent extent, DroppedAttempts& attempts) {
  Report report{pair_ends(merge_layers(std::move(evidence.ends))), std::move(evidence.gaps)};
  add_captured_wire(report.connections, merge_captures(std::move(evidence.paired)));
  join_queue_pairs(report.connections, evidence.queue_pairs);
  diagnose(report, evidence.listeners);
  attempts.excuse_superseded(report, evidence.listeners);
  diagnose_rds(report, evidence.rds);
  if (extent == Extent::whole && report.connections.empty())
    report.no_verdict = why_no_verdict(evidence.usage);
  add_program_notes(report, std::move(evidence.notes), evidence.troubled);
  return report;
}

}  // namespace

Report analyse(const Inputs& inputs, const ProgressObserver& progress) {
  const SortedInputs sorted = sort_inputs(inputs.paths);
  const std::vector<StoredTrace> traces = find_traces(sorted.trace_directories);
  const std::vector<std::filesystem::path>& captures = sorted.captures;

  std::uint64_t total = 0;
  for (const StoredTrace& trace : traces) total += trace.bytes;
  for (const auto& file : sorted.found_captures) total += file_size(file);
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
  for (const auto& file : sorted.found_captures) {
    try {
      read_capture(file, inputs.ports, evidence, advance);
    } catch (const std::runtime_error& error) {
      evidence.gaps.damage.emplace_back(error.what());
    }
  }

  DroppedAttempts attempts;
  return conclude(std::move(evidence), Extent::whole, attempts);
}

void follow(const std::string& url, const std::function<void(Report)>& deliver) {
  bool has_verdict = false;
  DroppedAttempts attempts;
  read_live(url, finished_ends, [&](Evidence evidence) {
    // Only the last delivery has the usage.
    const bool is_all = evidence.usage.has_traces && !has_verdict;
    Report report = conclude(std::move(evidence), is_all ? Extent::whole : Extent::part, attempts);
    has_verdict |=
        !report.connections.empty() || std::ranges::any_of(report.notes, &ProgramNote::failed);
    deliver(std::move(report));
  });
}

}  // namespace iwarp::tools
