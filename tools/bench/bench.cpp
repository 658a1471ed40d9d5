#include "tools/bench/bench.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "tools/bench/verdict.hpp"
#include "tools/common/errors.hpp"

namespace iwarp::tools::bench {
namespace {

struct Turn {
  const Row* row;  // the first that needs the trial
  const Trial* trial;
};

// On a terminal only. It erases itself.
class StatusLine {
 public:
  ~StatusLine() { show(""); }

  void show(const std::string& text) const {
    if (on_terminal_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

std::vector<const Row*> choose_rows(const std::vector<std::string>& only) {
  std::vector<std::string> names;
  std::vector<const Row*> chosen;
  for (const Row& row : all_rows()) {
    names.push_back(row.name);
    if (only.empty() || std::ranges::count(only, row.name) > 0) chosen.push_back(&row);
  }
  for (const std::string& name : only) {
    if (std::ranges::count(names, name) > 0) continue;
    throw std::invalid_argument{
        fmt::format("--only {}: no such row. There are {}", name, fmt::join(names, ", "))};
  }
  return chosen;
}

// Throws if anything but a rival is missing, before any time is spent.
std::vector<Turn> plan_round(const std::vector<const Row*>& rows, Record& record) {
  std::vector<Turn> turns;
  const auto add = [&](const Row* row, const Trial* trial) {
    if (std::ranges::count(turns, trial, &Turn::trial) > 0) return;
    const std::optional<std::string> obstacle = obstacle_to(*trial);
    if (!obstacle) {
      turns.push_back({row, trial});
    } else if (trial->is_rival) {
      record.missing[trial] = *obstacle;
    } else {
      throw std::runtime_error{fmt::format("cannot measure {}: {}", row->name, *obstacle)};
    }
  };
  for (const Row* row : rows) {
    for (const Comparison& comparison : row->comparisons) {
      add(row, comparison.ours.trial);
      if (comparison.other) add(row, comparison.other->trial);
    }
  }
  return turns;
}

// The figures are for the default options.
void forget_iwarp_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text{*entry};
    if (text.starts_with("IWARP_")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

void measure(std::vector<Turn> turns, int rounds, Record& record) {
  Rig rig;
  const StatusLine status;
  for (int round = 1; round <= rounds; ++round) {
    for (const auto& [row, trial] : turns) {
      status.show(fmt::format("Round {} of {}: {}", round, rounds, row->name));
      try {
        record.rounds[trial].push_back(trial->take(rig));
      } catch (const std::runtime_error& error) {
        throw std::runtime_error{fmt::format("cannot measure {}: {}", row->name, error.what())};
      }
    }
    std::ranges::reverse(turns);  // so that neither side always goes first
  }
}

}  // namespace

int run(const Request& request) {
  const std::vector<const Row*> rows = choose_rows(request.only);
  forget_iwarp_variables();
  Record record;
  measure(plan_round(rows, record), request.rounds, record);

  Results results{this_machine(), request.rounds};
  for (const Row* row : rows) results.rows.push_back(judge(*row, record));
  std::fputs((request.json ? as_json(results) : as_text(results)).c_str(), stdout);
  return results.count_goals(false) == 0 ? kExitOk : kExitFoundFailure;
}

}  // namespace iwarp::tools::bench
