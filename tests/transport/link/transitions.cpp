#include "tests/transport/link/transitions.hpp"

#include <sstream>
#include <stdexcept>

#include "tests/support/process.hpp"
#include "tests/support/trace_text.hpp"

namespace iwarp::test {

Transitions::Transitions(const std::filesystem::path& trace) {
  const Result printed = run({{"babeltrace2", trace}});
  if (!printed.succeeded()) throw std::runtime_error{printed.err};
  std::istringstream lines{printed.out};
  for (std::string line; std::getline(lines, line);) {
    const auto node = [&] { return field_of(line, "vpid") + "/" + field_of(line, "node"); };
    if (line.find("iwarp_cm:node_released:") != std::string::npos) unreleased_nodes.erase(node());
    if (line.find("iwarp_cm:transition:") == std::string::npos) continue;
    all.push_back(
        {node(), field_of(line, "from"), field_of(line, "to"), field_of(line, "inferred") != "0"});
    unreleased_nodes.insert(node());
  }
}

std::vector<std::string> Transitions::inferred_in_handshakes() const {
  std::vector<std::string> found;
  std::set<std::string> offloaded;
  for (const TracedTransition& step : all) {
    if (step.inferred && !offloaded.contains(step.node))
      found.push_back(step.from + " > " + step.to);
    if (step.to == "OFFLOADED") offloaded.insert(step.node);
  }
  return found;
}

std::set<std::string> Transitions::states_entered() const {
  std::set<std::string> states;
  for (const TracedTransition& step : all) states.insert(step.to);
  return states;
}

}  // namespace iwarp::test
