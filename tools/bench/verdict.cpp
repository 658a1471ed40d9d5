#include "tools/bench/verdict.hpp"

#include <algorithm>
#include <functional>

namespace iwarp::tools::bench {
namespace {

Series series_of(const Source& source, const Record& record) {
  Series series;
  for (const Readings& readings : record.rounds.at(source.trial)) {
    series.values.push_back(readings.at(source.reading));
  }
  return series;
}

Verdict verdict_on(const Comparison& comparison, const Record& record) {
  Verdict verdict{.comparison = &comparison, .ours = series_of(comparison.ours, record)};
  if (!comparison.other) {
    if (comparison.goal) verdict.met = meets(verdict.ours, *comparison.goal);
  } else if (record.missing.contains(comparison.other->trial)) {
    verdict.missing = record.missing.at(comparison.other->trial);
  } else {
    verdict.other = series_of(*comparison.other, record);
    std::ranges::transform(verdict.ours.values, verdict.other->values,
                           std::back_inserter(verdict.ratio.emplace().values), std::divides{});
    if (comparison.goal) verdict.met = meets(*verdict.ratio, *comparison.goal);
  }
  return verdict;
}

}  // namespace

double Series::median() const {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Series::lowest() const { return std::ranges::min(values); }

double Series::highest() const { return std::ranges::max(values); }

bool meets(const Series& series, Goal goal) {
  switch (goal.bound) {
    case Bound::at_most: return series.median() <= goal.limit;
    case Bound::below: return series.median() < goal.limit;
    case Bound::at_least: return series.median() >= goal.limit;
    case Bound::not_always_above: return series.lowest() <= goal.limit;
  }
  return false;
}

RowResult judge(const Row& row, const Record& record) {
  RowResult result{&row};
  for (const Comparison& comparison : row.comparisons) {
    result.verdicts.push_back(verdict_on(comparison, record));
  }
  return result;
}

int Results::count_goals(bool met) const {
  int count = 0;
  for (const RowResult& row : rows) {
    for (const Verdict& verdict : row.verdicts) count += verdict.met == met ? 1 : 0;
  }
  return count;
}

}  // namespace iwarp::tools::bench
