// The table: what is measured, against what, and with which goal.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/bench/trials.hpp"

namespace iwarp::tools::bench {

enum class Bound {
  at_most,
  below,
  at_least,
  // At most the limit in at least one round: a cost that can be measured shows in them all.
  not_always_above,
};

struct Goal {
  Bound bound;
  double limit;
};

// A trial is taken once in a round, however many rows draw on it.
struct Source {
  const Trial* trial;
  std::string reading;
};

// The goal is for the ratio of ours to the other or, if there is no other, for ours itself.
struct Comparison {
  std::string label;
  Source ours;
  std::optional<Source> other;
  std::optional<Goal> goal;  // none against a limit
};

struct Row {
  std::string name;
  std::string work;
  std::string unit;
  std::vector<Comparison> comparisons;
};

std::span<const Row> all_rows();

}  // namespace iwarp::tools::bench
