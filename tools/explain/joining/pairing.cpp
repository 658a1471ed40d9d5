#include "tools/explain/joining/pairing.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "tools/explain/joining/clocks.hpp"
#include "tools/explain/joining/fallback.hpp"
#include "tools/explain/joining/matching.hpp"

namespace iwarp::tools {
namespace {

// Ends are large, so they stay where they are until all is decided.
struct Pair {
  End* initiator = nullptr;
  End* responder = nullptr;
  Timestamp start{};

  const End& either() const { return initiator != nullptr ? *initiator : *responder; }
};

bool is_from_a_capture(const End& end) { return !end.process; }

// A connect that failed has no peer. The input may also have begun after the handshake.
bool had_a_peer(const End& end) {
  if (end.connected_at || end.role == Role::responder) return true;
  const bool saw_it_connect = end.entered(State::inited) || end.entered(State::syn_sent) ||
                              (end.end_status && end.end_status->state == State::syn_sent);
  return end.shows_protocol() && !saw_it_connect;
}

std::optional<Sighting> sighting_of(const End& end, std::size_t id) {
  if (!end.local || !end.remote || end.timeline.empty()) return std::nullopt;
  const Timestamp last = end.timeline.back().time;
  return Sighting{id, AddressPair::of(end), end.clock,
                  end.connected_at.value_or(end.timeline.front().time),
                  end.end_status ? last : std::max(last, end.observed_until)};
}

std::vector<Pair> pair_among(const std::vector<End*>& ends) {
  std::vector<Sighting> initiators;
  std::vector<Sighting> responders;
  for (std::size_t id = 0; id < ends.size(); ++id) {
    const End& end = *ends[id];
    std::optional<Sighting> sighting = had_a_peer(end) ? sighting_of(end, id) : std::nullopt;
    if (!sighting) continue;
    if (sighting->addresses.is_loopback()) sighting->addresses.responder += " on " + end.clock;
    (end.role == Role::initiator ? initiators : responders).push_back(std::move(*sighting));
  }

  std::vector<Pair> pairs;
  std::vector<bool> is_paired(ends.size());
  for (const auto [left, right] : match_sightings(std::move(initiators), std::move(responders))) {
    pairs.push_back({ends[left], ends[right]});
    is_paired[left] = is_paired[right] = true;
  }
  for (std::size_t id = 0; id < ends.size(); ++id) {
    if (is_paired[id]) continue;
    pairs.push_back(ends[id]->role == Role::initiator ? Pair{.initiator = ends[id]}
                                                      : Pair{.responder = ends[id]});
  }
  return pairs;
}

std::vector<Sighting> sightings_of(const std::vector<Pair>& pairs) {
  std::vector<Sighting> sightings;
  for (std::size_t id = 0; id < pairs.size(); ++id) {
    if (auto sighting = sighting_of(pairs[id].either(), id)) sightings.push_back(*sighting);
  }
  return sightings;
}

// A trace knows more than a capture, which only fills in an end that was not traced.
void add_captured(std::vector<Pair>& traced, const std::vector<Pair>& captured) {
  std::vector<bool> is_traced(captured.size());
  if (!traced.empty() && !captured.empty()) {
    for (const auto [left, right] : match_sightings(sightings_of(traced), sightings_of(captured))) {
      if (traced[left].initiator == nullptr) traced[left].initiator = captured[right].initiator;
      if (traced[left].responder == nullptr) traced[left].responder = captured[right].responder;
      is_traced[right] = true;
    }
  }
  for (std::size_t id = 0; id < captured.size(); ++id) {
    if (!is_traced[id]) traced.push_back(captured[id]);
  }
}

// Its start by the clock that all connections with the same hosts are ordered by.
Timestamp start_of(const Pair& pair, const ClockMap& clocks) {
  const End& end = pair.either();
  if (end.timeline.empty()) return Timestamp::max();
  return end.timeline.front().time - clocks.lead_of(end.clock);
}

}  // namespace

std::vector<Connection> pair_ends(std::vector<End> ends) {
  ends = fold_fallbacks(std::move(ends));
  std::vector<End*> traced;
  std::vector<End*> captured;
  for (End& end : ends) (is_from_a_capture(end) ? captured : traced).push_back(&end);
  std::vector<Pair> pairs = pair_among(traced);
  add_captured(pairs, pair_among(captured));

  ClockMap clocks;
  for (const auto [initiator, responder, start] : pairs) {
    if (initiator != nullptr && responder != nullptr) clocks.add(*initiator, *responder);
  }
  clocks.settle();
  for (Pair& pair : pairs) pair.start = start_of(pair, clocks);
  std::ranges::stable_sort(pairs, {}, &Pair::start);

  std::vector<Connection> connections;
  connections.reserve(pairs.size());
  for (const auto [initiator, responder, start] : pairs) {
    Connection& connection = connections.emplace_back();
    if (initiator != nullptr) connection.initiator = std::move(*initiator);
    if (responder != nullptr) connection.responder = std::move(*responder);
    align_clocks(connection);
    remark_on_fallback(connection);
  }
  return connections;
}

}  // namespace iwarp::tools
