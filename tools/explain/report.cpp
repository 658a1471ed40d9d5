#include "tools/explain/report.hpp"

#include <fmt/core.h>

#include "tools/explain/end_collector.hpp"
#include "tools/explain/layers.hpp"
#include "tools/explain/pairing.hpp"

namespace iwarp::tools {

Report read_report(const std::vector<std::filesystem::path>& paths) {
  std::set<std::filesystem::path> traces;
  for (const auto& path : paths) traces.merge(find_traces(path));

  Report report;
  EndCollector collector;
  for (const auto& trace : traces) {
    try {
      read_trace(trace, [&](const Event& event) { collector.add(event); }, report.losses);
    } catch (const DamagedTrace& error) {
      report.damage.push_back(fmt::format("{} is damaged: {}", trace.string(), error.what()));
    }
  }
  report.connections = pair_ends(merge_layers(std::move(collector).finish()));
  return report;
}

}  // namespace iwarp::tools
