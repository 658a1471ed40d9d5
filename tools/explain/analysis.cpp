#include "tools/explain/analysis.hpp"

#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/joining/layers.hpp"
#include "tools/explain/joining/pairing.hpp"
#include "tools/explain/traces/trace_reader.hpp"

namespace iwarp::tools {

Report analyse(const Inputs& inputs, const ProgressObserver& progress) {
  const std::vector<StoredTrace> traces = find_traces(inputs.paths);

  std::uint64_t total = 0;
  for (const StoredTrace& trace : traces) total += trace.bytes;
  const ProgressSink advance = [&, done = std::uint64_t{0}](std::uint64_t bytes) mutable {
    done += bytes;
    if (progress) progress(done, total);
  };

  Evidence evidence;
  for (const StoredTrace& trace : traces) read_trace(trace, evidence, advance);

  Report report{pair_ends(merge_layers(std::move(evidence.ends))), std::move(evidence.gaps)};
  diagnose(report, evidence.listeners);
  return report;
}

}  // namespace iwarp::tools
