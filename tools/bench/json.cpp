// The table for scripts. The keys are a promise: see docs/speed.md.
#include <nlohmann/json.hpp>

#include "tools/bench/verdict.hpp"

namespace iwarp::tools::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json series_json(const std::optional<Series>& series) {
  if (!series) return nullptr;
  return {{"median", series->median()},
          {"lowest", series->lowest()},
          {"highest", series->highest()},
          {"rounds", series->values}};
}

const char* name_of(Bound bound) {
  switch (bound) {
    case Bound::at_most: return "at_most";
    case Bound::below: return "below";
    case Bound::at_least: return "at_least";
    case Bound::not_always_above: return "not_always_above";
  }
  return "";
}

Json verdict_json(const Verdict& verdict) {
  const Comparison& comparison = *verdict.comparison;
  return {{"against", comparison.other ? Json(comparison.label) : Json()},
          {"ours", series_json(verdict.ours)},
          {"other", series_json(verdict.other)},
          {"ratio", series_json(verdict.ratio)},
          {"goal", {{"bound", name_of(comparison.goal.bound)}, {"limit", comparison.goal.limit}}},
          {"met", or_null(verdict.met)},
          {"missing", or_null(verdict.missing)}};
}

}  // namespace

std::string as_json(const Results& results) {
  Json rows = Json::array();
  for (const auto& [row, verdicts] : results.rows) {
    Json comparisons = Json::array();
    for (const Verdict& verdict : verdicts) comparisons.push_back(verdict_json(verdict));
    rows.push_back({{"name", row->name},
                    {"work", row->work},
                    {"unit", row->unit},
                    {"comparisons", comparisons}});
  }
  const Machine& machine = results.machine;
  const Json document{
      {"schema", kSchema},
      {"machine",
       {{"cpu", or_null(machine.cpu)}, {"cores", machine.cores}, {"kernel", machine.kernel}}},
      {"rounds", results.rounds},
      {"goals_missed", results.count_goals(false)},
      {"rows", rows}};
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace iwarp::tools::bench
