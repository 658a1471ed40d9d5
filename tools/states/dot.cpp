#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cm/table_listing.hpp"
#include "tools/states/states.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using cm::RowInfo;
using cm::State;

constexpr std::string_view kPreamble = R"(digraph iwarp {
  graph [bgcolor=white, nodesep=0.3, ranksep=0.45, pad=0.2]
  node [shape=box, style="rounded,filled", fillcolor="#eef2f7", fontname=Helvetica, fontsize=12]
  edge [color="#56606b", fontname=Helvetica, fontsize=11, arrowsize=0.7]
)";

constexpr const char* kOpeningStyle =
    R"(, color="#1a7f37", fontcolor="#1a7f37", penwidth=2, weight=4)";
constexpr const char* kManyStates = "many states";

// Inputs such as `abort` end nearly every state. An arrow from each would bury the rest, so they
// share one. A row with no action, or with one of its own, is no such ending and keeps its arrow.
bool is_in_most_states(const RowInfo& row) {
  const auto rows = cm::table_rows();
  const std::size_t alike = std::ranges::count_if(
      rows, [&](const RowInfo& other) { return other.input == row.input && other.to == row.to; });
  return alike >= cm::kStateCount / 2 && !row.action.empty() &&
         std::ranges::count(rows, row.action, &RowInfo::action) > 1;
}

// How many inputs each state is from OFFLOADED. A state that cannot get there is left out.
std::map<State, int> distances_to_offloaded() {
  std::map<State, int> distances{{State::offloaded, 0}};
  for (int distance = 0; std::cmp_less(distance, cm::kStateCount); ++distance) {
    for (const RowInfo& row : cm::table_rows()) {
      const auto next = distances.find(row.to);
      if (next != distances.end() && next->second == distance) {
        distances.try_emplace(row.from, distance + 1);
      }
    }
  }
  return distances;
}

struct Arrow {
  std::set<std::string> labels;
  bool opens = false;  // it is on the way to a working connection
};

std::string label_of(const RowInfo& row) {
  const char* input = trace::parse_cm_input(row.input);
  return row.guard.empty() ? input : fmt::format("{}\\n[{}]", input, row.guard);
}

}  // namespace

std::string states_as_dot() {
  const std::map<State, int> distances = distances_to_offloaded();
  std::map<std::pair<std::string, std::string>, Arrow> arrows;
  for (const RowInfo& row : cm::table_rows()) {
    if (row.from == row.to) continue;
    const char* from = is_in_most_states(row) ? kManyStates : trace::parse_cm_state(row.from);
    Arrow& arrow = arrows[{from, trace::parse_cm_state(row.to)}];
    arrow.labels.insert(label_of(row));
    arrow.opens = distances.contains(row.to) && distances.at(row.to) <= distances.at(row.from);
  }

  std::string text{kPreamble};
  text +=
      fmt::format("  \"{}\" [fillcolor=\"#cdebd3\"]\n", trace::parse_cm_state(State::offloaded));
  text += fmt::format("  \"{}\" [style=\"rounded,dashed\"]\n", kManyStates);
  for (const auto& [ends, arrow] : arrows) {
    text += fmt::format("  \"{}\" -> \"{}\" [label=\" {} \"{}]\n", ends.first, ends.second,
                        fmt::join(arrow.labels, " \\n "), arrow.opens ? kOpeningStyle : "");
  }
  return text + "}\n";
}

}  // namespace iwarp::tools
