#include "tools/explain/joining/finished.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tools/explain/joining/addresses.hpp"
#include "tools/explain/joining/fallback.hpp"

namespace iwarp::tools {
namespace {

// For the last events of ends that have finished.
constexpr std::chrono::milliseconds kLinger{250};
// For a peer that has not finished or is not in the session, and for a program that seems to hang.
constexpr std::chrono::seconds kLongLinger{3};

// Of node 0 are the calls that failed before there was a connection.
std::optional<Timestamp> quiet_since_finishing(const End& end) {
  const bool has_finished =
      end.end_status || end.application.destroyed_at || end.process->exited_at || end.node == 0;
  if (!has_finished) return std::nullopt;
  return end.timeline.empty() ? Timestamp{} : end.timeline.back().time;
}

bool has_loose_ends(const End& end) {
  if (end.process->exited_at) return false;
  const auto waits_on_it = [&](const auto& thread) {
    return std::ranges::count(thread.second, end.node, &Wait::node) > 0;
  };
  return !end.end_status || !end.application.unacknowledged.empty() ||
         std::ranges::any_of(end.process->waits, waits_on_it);
}

// What may be one connection.
struct Group {
  std::vector<const End*> ends;
  std::vector<const End*> first_attempts;

  bool can_be_reported(Timestamp now) const {
    std::optional<Timestamp> quiet_since;
    // A responder may take the connection from its backlog after the initiator has given up.
    bool is_settled = ends.size() > 1 || !ends.front()->connected_at;
    for (const End* end : ends) {
      const std::optional<Timestamp> own = quiet_since_finishing(*end);
      quiet_since = std::max(quiet_since, own);
      is_settled &= own && !has_loose_ends(*end);
    }
    return quiet_since && now - *quiet_since >= (is_settled ? kLinger : kLongLinger);
  }
};

// Addresses are used again only after their last connection has finished, and its initiator comes
// first.
bool begins_a_connection(const End& end, const Group& last) {
  return end.role == Role::initiator && std::ranges::any_of(last.ends, [&](const End* earlier) {
           const auto quiet_since = quiet_since_finishing(*earlier);
           return quiet_since && !end.timeline.empty() && *quiet_since < end.timeline.front().time;
         });
}

}  // namespace

std::unordered_set<const End*> finished_ends(std::span<const End* const> ends, Timestamp now) {
  std::unordered_map<const End*, const End*> first_attempt_of;
  std::unordered_set<const End*> first_attempts;
  for (const auto [first, second] : find_fallbacks(ends)) {
    first_attempt_of[ends[second]] = ends[first];
    first_attempts.insert(ends[first]);
  }

  std::deque<Group> groups;
  std::map<AddressPair, Group*> latest;
  for (const End* end : ends) {
    if (first_attempts.contains(end)) continue;
    Group* of_its_own = nullptr;
    Group*& group = end->local && end->remote ? latest[AddressPair::of(*end)] : of_its_own;
    if (group == nullptr || begins_a_connection(*end, *group)) group = &groups.emplace_back();
    group->ends.push_back(end);
    if (first_attempt_of.contains(end)) group->first_attempts.push_back(first_attempt_of[end]);
  }

  std::unordered_set<const End*> finished;
  for (const Group& group : groups) {
    if (!group.can_be_reported(now)) continue;
    finished.insert(group.ends.begin(), group.ends.end());
    finished.insert(group.first_attempts.begin(), group.first_attempts.end());
  }
  return finished;
}

}  // namespace iwarp::tools
