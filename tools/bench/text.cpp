// The table for people.
#include <fmt/format.h>

#include "tools/bench/verdict.hpp"
#include "tools/common/terminal.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr const char* kColumns = "  {:<17}{:>13}{:>13}{:>7}  {:<13}{:<12}{}";

std::string figure(double value) {
  const int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 3;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string with_unit(const std::string& number, const std::string& unit) {
  return number + (unit.starts_with('/') ? "" : " ") + unit;
}

std::string spread_of(const Series& series) {
  return figure(series.lowest()) + '-' + figure(series.highest());
}

std::string goal_text(const Comparison& comparison, const std::string& unit) {
  if (!comparison.goal) return {};
  const double limit = comparison.goal->limit;
  const std::string amount = with_unit(fmt::format("{}", limit), comparison.other ? "x" : unit);
  switch (comparison.goal->bound) {
    case Bound::at_most: return "<= " + amount;
    case Bound::below: return "< " + amount;
    case Bound::at_least: return ">= " + amount;
    case Bound::not_always_above: return fmt::format("best <= {}", limit);
  }
  return {};
}

std::string result_text(const Verdict& verdict) {
  if (!verdict.met) return {};
  return *verdict.met ? styled(Style::good, "met") : styled(Style::bad, "MISSED");
}

std::string line_for(const Verdict& verdict, const std::string& unit) {
  const Comparison& comparison = *verdict.comparison;
  const std::string ours = with_unit(figure(verdict.ours.median()), unit);
  if (verdict.missing) {
    return fmt::format("  {:<17}{:>13}  {}", comparison.label, ours,
                       styled(Style::faint, *verdict.missing));
  }
  return fmt::format(kColumns, comparison.label, ours,
                     verdict.other ? with_unit(figure(verdict.other->median()), unit) : "",
                     verdict.ratio ? figure(verdict.ratio->median()) : "",
                     spread_of(verdict.ratio.value_or(verdict.ours)), goal_text(comparison, unit),
                     result_text(verdict));
}

std::string counted(int count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string as_text(const Results& results) {
  const Machine& machine = results.machine;
  std::string text = fmt::format(
      "{}, {}, {}\nOn loopback; medians of {}.\n\n", machine.cpu.value_or("Unnamed CPU"),
      counted(machine.cores, "core"), machine.kernel, counted(results.rounds, "round"));
  text += fmt::format(kColumns, "Against", "iwarp", "Other", "Ratio", "Spread", "Goal", "Result");
  text += '\n';
  for (const auto& [row, verdicts] : results.rows) {
    text += fmt::format("{}: {}\n", styled(Style::bold, row->name), row->work);
    for (const Verdict& verdict : verdicts) text += line_for(verdict, row->unit) + '\n';
  }
  const int met = results.count_goals(true);
  return text +
         fmt::format("\n{} of {} met.\n", met, counted(met + results.count_goals(false), "goal"));
}

}  // namespace iwarp::tools::bench
