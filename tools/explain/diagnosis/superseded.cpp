#include "tools/explain/diagnosis/superseded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/surroundings.hpp"

namespace iwarp::tools {
namespace {

using Sides = DroppedAttempts::Sides;

struct Working {
  Timestamp time;  // it supersedes the attempts that had ended by then
  std::size_t number;
};
using LatestWorking = std::map<Sides, Working>;

// Between two processes it may have begun earlier. An address may have changed hands.
void add_working(LatestWorking& latest, const Connection& connection, const End& end,
                 std::size_t number) {
  if (!end.process || end.timeline.empty()) return;
  const auto keep = [&](Sides sides, Timestamp time) {
    Working& known = latest.try_emplace(std::move(sides), Working{time, number}).first->second;
    if (time > known.time) known = {time, number};
  };
  const End* peer = connection.end(other_than(*end.role));
  if (peer != nullptr && peer->process && peer->process != end.process)
    keep({end.process, peer->process}, ended_at(end).value_or(Timestamp::max()));
  if (end.role == Role::initiator && end.remote)
    keep({end.process, nullptr, *end.remote}, end.timeline.front().time);
}

LatestWorking latest_working(std::span<const Connection> connections, std::size_t number) {
  LatestWorking latest;
  for (const Connection& connection : connections) {
    ++number;
    if (std::ranges::none_of(connection.ends(), &End::was_established)) continue;
    for (const End* end : connection.ends()) add_working(latest, connection, *end, number);
  }
  return latest;
}

bool was_dropped(const Connection& connection) {
  const std::string& cause = connection.diagnosis.cause;
  const End* initiator = connection.end(Role::initiator);
  return (cause == "rejected" || cause == "nothing_listening" || cause == "gave_up") &&
         initiator != nullptr && initiator->process && initiator->remote && ended_at(*initiator);
}

std::vector<Sides> sides_of(const Connection& attempt, const Surroundings& around) {
  const End& initiator = *attempt.initiator;
  std::vector<Sides> sides;
  sides.push_back({initiator.process, nullptr, *initiator.remote});
  if (attempt.responder && attempt.responder->process) {
    sides.push_back({initiator.process, attempt.responder->process});
  } else {
    for (const Listener* listener : around.listeners_for(*initiator.remote))
      sides.push_back({initiator.process, listener->process});
  }
  return sides;
}

const Working* find_working(const LatestWorking& latest, std::span<const Sides> all_sides,
                            Timestamp after) {
  for (const Sides& sides : all_sides) {
    const auto found = latest.find(sides);
    if (found != latest.end() && found->second.time >= after) return &found->second;
  }
  return nullptr;
}

void excuse(Diagnosis& diagnosis, const Working& working) {
  diagnosis = {.cause = "superseded",
               .outcome = diagnosis.outcome,
               .summary = fmt::format("{} The two sides then had the working connection #{}, so "
                                      "this is no failure.",
                                      diagnosis.summary, working.number)};
}

}  // namespace

void DroppedAttempts::excuse_superseded(Report& report, std::span<const Listener> listeners) {
  std::size_t number = std::exchange(reported_, reported_ + report.connections.size());
  if (failed_.empty() && std::ranges::none_of(report.connections, was_dropped)) return;
  const LatestWorking latest = latest_working(report.connections, number);

  for (const auto& [sides, working] : latest) {
    for (auto [entry, last] = by_sides_.equal_range(sides); entry != last;) {
      const Attempt attempt = entry->second;
      const bool is_superseded = working.time >= attempt.ended;
      entry = is_superseded ? by_sides_.erase(entry) : std::next(entry);
      if (is_superseded && failed_.erase(attempt.number) != 0)
        report.superseded.push_back({attempt.number, working.number});
    }
  }

  const Surroundings surroundings{report.connections, listeners};
  for (Connection& connection : report.connections) {
    ++number;
    if (!was_dropped(connection)) continue;
    const Attempt attempt{number, *ended_at(*connection.initiator)};
    const std::vector<Sides> all_sides = sides_of(connection, surroundings);
    if (const Working* working = find_working(latest, all_sides, attempt.ended)) {
      excuse(connection.diagnosis, *working);
      continue;
    }
    failed_.insert(number);
    for (const Sides& sides : all_sides) by_sides_.emplace(sides, attempt);
  }
}

}  // namespace iwarp::tools
