#include "tools/explain/analysis.hpp"

#include <fmt/core.h>

#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/joining/layers.hpp"
#include "tools/explain/joining/pairing.hpp"
#include "tools/explain/traces/collector.hpp"
#include "tools/explain/traces/trace_reader.hpp"

namespace iwarp::tools {

Report analyse(const Inputs& inputs, const ProgressObserver& /*progress*/) {
  std::set<std::filesystem::path> traces;
  for (const auto& path : inputs.paths) traces.merge(find_traces(path));

  Evidence evidence;
  Collector collector;
  for (const auto& trace : traces) {
    try {
      read_trace(trace, [&](const Event& event) { collector.add(event); }, evidence.gaps);
    } catch (const DamagedTrace& error) {
      evidence.gaps.damage.push_back(
          fmt::format("{} is damaged: {}", trace.string(), error.what()));
    }
  }
  std::move(collector).finish(evidence);

  Report report{pair_ends(merge_layers(std::move(evidence.ends))), std::move(evidence.gaps)};
  diagnose(report, evidence.listeners);
  return report;
}

}  // namespace iwarp::tools
