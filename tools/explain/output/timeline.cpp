#include "tools/explain/output/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace iwarp::tools {
namespace {

// A flush repeats one line, and a refused connect that is tried again repeats two.
constexpr std::size_t kLongestPattern = 2;

struct Run {
  std::size_t length = 1;   // of the pattern
  std::size_t repeats = 0;  // after its first appearance
};

bool says_the_same(const Moment& one, const Moment& other) {
  return one.text == other.text && one.aside == other.aside;
}

Run run_at_start_of(std::span<const Moment> moments) {
  for (std::size_t length = 1; length <= std::min(kLongestPattern, moments.size()); ++length) {
    const auto rest = moments.subspan(length);
    const auto matched = std::ranges::mismatch(rest, moments, says_the_same).in1 - rest.begin();
    const std::size_t repeats = matched / length;
    if (repeats * length > 1) return {length, repeats};
  }
  return {};
}

void append_folded(const End& end, std::vector<TimelineEntry>& entries) {
  for (std::span<const Moment> rest = end.timeline; !rest.empty();) {
    const Run run = run_at_start_of(rest);
    for (const Moment& moment : rest.first(run.length)) entries.push_back({*end.role, moment});
    const std::size_t covered = run.length * (run.repeats + 1);
    if (run.repeats > 0) {
      const std::string text =
          fmt::format("... {} {} more time{}", run.length == 1 ? "that" : "those two", run.repeats,
                      run.repeats == 1 ? "" : "s");
      entries.push_back({*end.role, {.time = rest[covered - 1].time, .text = text}});
    }
    rest = rest.subspan(covered);
  }
}

}  // namespace

std::vector<TimelineEntry> timeline_of(const Connection& connection) {
  std::vector<TimelineEntry> entries;
  for (const End* end : connection.ends()) append_folded(*end, entries);
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.moment.time; });
  return entries;
}

}  // namespace iwarp::tools
