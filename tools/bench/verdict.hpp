// From the readings of all rounds to medians, ratios and verdicts.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/machine.hpp"
#include "tools/bench/rows.hpp"

namespace iwarp::tools::bench {

// One value for each round.
struct Series {
  std::vector<double> values;

  double median() const;
  double lowest() const;
  double highest() const;
};

struct Record {
  std::map<const Trial*, std::vector<Readings>> rounds;
  std::map<const Trial*, std::string> missing;  // rivals, and why
};

struct Verdict {
  const Comparison* comparison;
  Series ours;
  std::optional<Series> other;
  std::optional<Series> ratio;  // within each round, so that drift between rounds cancels
  std::optional<std::string> missing;
  std::optional<bool> met;  // unknown if the rival is missing
};

struct RowResult {
  const Row* row;
  std::vector<Verdict> verdicts;
};

struct Results {
  Machine machine;
  int rounds;
  std::vector<RowResult> rows;

  int count_goals(bool met) const;
};

bool meets(const Series& series, Goal goal);
RowResult judge(const Row& row, const Record& record);

std::string as_text(const Results& results);
std::string as_json(const Results& results);

}  // namespace iwarp::tools::bench
