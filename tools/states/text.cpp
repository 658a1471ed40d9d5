#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cm/table_listing.hpp"
#include "tools/common/terminal.hpp"
#include "tools/states/states.hpp"
#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

using cm::Disposition;
using cm::Input;
using cm::RowInfo;
using cm::State;

constexpr std::size_t kLineWidth = 100;

std::string line_for(const RowInfo& row) {
  std::string cause = trace::parse_cm_input(row.input);
  if (!row.guard.empty()) cause += fmt::format(" if {}", row.guard);
  const std::string effect =
      row.to == row.from ? "stays" : fmt::format("-> {}", trace::parse_cm_state(row.to));
  if (row.action.empty()) return fmt::format("  {:<36} {}\n", cause, effect);
  return fmt::format("  {:<36} {:<24} {}\n", cause, effect, row.action);
}

// An input whose rows all have guards can still fall through.
bool is_always_taken(State state, Input input) {
  return std::ranges::any_of(cm::table_rows(), [&](const RowInfo& row) {
    return row.from == state && row.input == input && row.guard.empty();
  });
}

std::string inputs_without_row(State state, Disposition disposition, std::string_view label) {
  const std::string indent(label.size() + 2, ' ');
  std::string text;
  std::string line = fmt::format("  {}", label);
  for (std::size_t index = 0; index < cm::kInputCount; ++index) {
    const auto input = static_cast<Input>(index);
    if (is_always_taken(state, input) || cm::disposition_without_row(state, input) != disposition) {
      continue;
    }
    const std::string_view name = trace::parse_cm_input(input);
    if (line.size() + name.size() >= kLineWidth) text += std::exchange(line, indent) + '\n';
    line += fmt::format(" {}", name);
  }
  return styled(Style::faint, text + line) + '\n';
}

}  // namespace

std::string states_as_text() {
  std::string text;
  for (std::size_t index = 0; index < cm::kStateCount; ++index) {
    const auto state = static_cast<State>(index);
    if (!text.empty()) text += '\n';
    text += styled(Style::bold, trace::parse_cm_state(state)) + '\n';
    for (const RowInfo& row : cm::table_rows()) {
      if (row.from == state) text += line_for(row);
    }
    text += inputs_without_row(state, Disposition::ignored, "ignores:");
    text += inputs_without_row(state, Disposition::refused, "refuses:");
  }
  return text;
}

}  // namespace iwarp::tools
