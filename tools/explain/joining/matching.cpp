#include "tools/explain/joining/matching.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace iwarp::tools {
namespace {

using Offset = std::chrono::nanoseconds;  // of the right clock against the left

// Further apart, two sightings are of different connections. It allows for a request that waited
// in a backlog, and for weeks of drift.
constexpr std::chrono::minutes kFurthestApart{10};

// What one clock saw of one pair of addresses, in order of time.
using Run = std::span<const Sighting>;

struct Meeting {
  Run left;
  Run right;

  bool has_one_clock() const { return left.front().clock == right.front().clock; }
};

std::vector<Run> runs_of(std::vector<Sighting>& sightings) {
  std::ranges::sort(sightings, {}, [](const Sighting& one) {
    return std::tie(one.addresses, one.clock, one.from, one.id);
  });
  std::vector<Run> runs;
  for (auto first = sightings.begin(); first != sightings.end();) {
    const auto last = std::find_if(first, sightings.end(), [&](const Sighting& other) {
      return other.addresses != first->addresses || other.clock != first->clock;
    });
    runs.emplace_back(first, last);
    first = last;
  }
  return runs;
}

// Those of one clock come first, as the surest.
std::vector<Meeting> meetings_of(const std::vector<Run>& left, const std::vector<Run>& right) {
  const auto addresses = [](Run run) -> const AddressPair& { return run.front().addresses; };
  std::vector<Meeting> meetings;
  for (const Run run : left) {
    for (const Run other : std::ranges::equal_range(right, addresses(run), {}, addresses)) {
      meetings.push_back({run, other});
    }
  }
  std::ranges::stable_partition(meetings, &Meeting::has_one_clock);
  return meetings;
}

// How far apart each two clocks are, by the addresses that both saw equally often.
class Offsets {
 public:
  explicit Offsets(const std::vector<Meeting>& meetings) {
    for (const auto& [left, right] : meetings) {
      if (left.size() != right.size()) continue;
      for (std::size_t at = 0; at < left.size(); ++at) {
        const Offset offset = right[at].from - left[at].from;
        votes_[{left[at].clock, right[at].clock}].push_back(offset);
        votes_[{right[at].clock, left[at].clock}].push_back(-offset);
      }
    }
    for (auto& [clocks, votes] : votes_) std::ranges::sort(votes);
  }

  std::optional<Offset> of(const Meeting& meeting) const {
    if (meeting.has_one_clock()) return Offset{};
    const auto votes = votes_.find({meeting.left.front().clock, meeting.right.front().clock});
    if (votes == votes_.end()) return std::nullopt;
    return votes->second[votes->second.size() / 2];
  }

 private:
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Offset>> votes_;
};

Offset distance_to_nearest(Run run, Timestamp time) {
  const auto later = std::ranges::lower_bound(run, time, {}, &Sighting::from);
  if (later == run.begin()) return later->from - time;
  const Offset to_earlier = time - std::prev(later)->from;
  return later == run.end() ? to_earlier : std::min(to_earlier, later->from - time);
}

// With no other connection to go by: the offset at which the rhythm of the shorter run fits the
// longer one best, and of equally good ones the smallest.
Offset offset_by_rhythm(Run few, Run many) {
  const auto misfit = [&](const Sighting& candidate) {
    const Offset offset = candidate.from - few.front().from;
    return std::pair{distance_to_nearest(many, few[few.size() / 2].from + offset) +
                         distance_to_nearest(many, few.back().from + offset),
                     std::chrono::abs(offset)};
  };
  return std::ranges::min_element(many, {}, misfit)->from - few.front().from;
}

class Matcher {
 public:
  // Pairs those that are nearest to each other, keeping the order of both runs.
  void match_nearest(Meeting meeting, Offset offset) {
    auto [left, right] = meeting;
    const auto apart = [&](const Sighting& one, const Sighting& other) {
      return std::chrono::abs(other.from - offset - one.from);
    };
    while (!left.empty() && !right.empty()) {
      const Offset distance = apart(left[0], right[0]);
      const bool left_has_better = left.size() > 1 && apart(left[1], right[0]) < distance;
      const bool right_has_better = right.size() > 1 && apart(left[0], right[1]) < distance;
      const bool drop_left = taken_left_.contains(left[0].id) || left_has_better ||
                             left[0].until + kFurthestApart < right[0].from - offset;
      const bool drop_right = taken_right_.contains(right[0].id) || right_has_better ||
                              right[0].until - offset + kFurthestApart < left[0].from;
      if (!drop_left && !drop_right) take(left[0], right[0]);
      if (drop_left || !drop_right) left = left.subspan(1);
      if (!drop_left) right = right.subspan(1);
    }
  }

  void take(const Sighting& left, const Sighting& right) {
    if (taken_left_.contains(left.id) || taken_right_.contains(right.id)) return;
    taken_left_.insert(left.id);
    taken_right_.insert(right.id);
    matches.push_back({left.id, right.id});
  }

  std::vector<Match> matches;

 private:
  std::unordered_set<std::size_t> taken_left_;
  std::unordered_set<std::size_t> taken_right_;
};

}  // namespace

std::vector<Match> match_sightings(std::vector<Sighting> left, std::vector<Sighting> right) {
  const std::vector<Meeting> meetings = meetings_of(runs_of(left), runs_of(right));
  const Offsets offsets{meetings};
  Matcher matcher;
  for (const Meeting& meeting : meetings) {
    std::optional<Offset> offset = offsets.of(meeting);
    if (!offset) {
      offset = meeting.left.size() < meeting.right.size()
                   ? offset_by_rhythm(meeting.left, meeting.right)
                   : -offset_by_rhythm(meeting.right, meeting.left);
    }
    matcher.match_nearest(meeting, *offset);
  }
  // A clock may have been set between two sessions.
  for (const Meeting& meeting : meetings) {
    if (!meeting.has_one_clock() && meeting.left.size() == 1 && meeting.right.size() == 1) {
      matcher.take(meeting.left[0], meeting.right[0]);
    }
  }
  return std::move(matcher.matches);
}

}  // namespace iwarp::tools
