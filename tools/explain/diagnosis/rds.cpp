#include "tools/explain/diagnosis/rds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "tools/explain/diagnosis/rds_words.hpp"

namespace iwarp::tools {
namespace {

constexpr std::string_view kLostRace = "lost_race";

// Finds the connection that an event is about.
class ConnectionFinder {
 public:
  explicit ConnectionFinder(const std::vector<Connection>& connections) {
    for (std::size_t place = 0; place < connections.size(); ++place) {
      for (const End* end : connections[place].ends()) {
        if (!end->local || !end->remote || end->timeline.empty()) continue;
        numbers_[{end->process.get(), *end->local, *end->remote}].emplace(
            end->timeline.front().time, place + 1);
      }
    }
  }

  // A port may be used again, so it is the last that began before the event.
  std::optional<std::size_t> number_for(const RdsEvent& event) const {
    const auto uses = numbers_.find({event.process.get(), event.local, event.remote});
    if (uses == numbers_.end()) return std::nullopt;
    const auto later = uses->second.upper_bound(event.time);
    if (later == uses->second.begin()) return std::nullopt;
    return std::prev(later)->second;
  }

 private:
  using Place = std::tuple<const Process*, std::string_view, std::string_view>;
  std::map<Place, std::map<Timestamp, std::size_t>> numbers_;
};

// Gathers the events of one node.
class NodeHistory {
 public:
  NodeHistory(const RdsEvent& first, std::vector<Connection>& connections)
      : node_{.address = first.node, .program = first.process->label()},
        connections_{connections} {}

  void add(const RdsEvent& event, std::optional<std::size_t> connection) {
    std::visit([&](const auto& what) { take(what, {event, connection}); }, event.what);
  }

  RdsNode finish() && {
    for (const auto& [note, count] : notes_) {
      node_.notes.push_back(count == 1 ? note + '.' : fmt::format("{}, {} times.", note, count));
    }
    return std::move(node_);
  }

 private:
  struct Context {
    const RdsEvent& event;
    std::optional<std::size_t> connection;
  };

  void take(const RdsEvent::Connecting& /*what*/, const Context& at) {
    peer_of(at).state = "connecting";
  }

  void take(const RdsEvent::Up& up, const Context& at) {
    RdsPeer& peer = peer_of(at);
    peer.state = "up";
    peer.reconnects += up.reconnects > 0 ? 1 : 0;
    peer.resent += up.resent;
    for (auto& failure : std::views::reverse(peer.failures)) {
      if (failure.outage) break;
      failure.outage = at.event.time - failure.time;
    }
  }

  void take(const RdsEvent::Down& down, const Context& at) {
    RdsPeer& peer = peer_of(at);
    if (down.cause == kLostRace) {
      ++peer.lost_races;
      excuse_race(at, at.event.node, at.event.peer);
      if (peer.state != "up") peer.state = "down";
    } else if (down.kind == "orderly") {
      peer.state = "closed";
    } else {
      peer.state = "down";
      peer.failures.push_back({at.event.time, down, words_for(down), at.connection});
      if (at.connection && (down.kind == "protocol" || down.kind == "local")) {
        explain_drop(connections_[*at.connection - 1], down);
      }
    }
  }

  void take(const RdsEvent::Reject& reject, const Context& at) {
    if (reject.reason != kLostRace) return note(words_for(reject));
    peer_of(at);
    excuse_race(at, at.event.peer, at.event.node);
  }

  void take(const RdsEvent::Restart& restart, const Context& at) {
    RdsPeer& peer = peer_of(at);
    ++peer.restarts;
    peer.in_doubt += restart.in_doubt;
  }

  void take(const RdsEvent::Abandoned& abandoned, const Context& at) {
    peer_of(at).abandoned += abandoned.messages;
  }

  void take(const auto& what, const Context& /*at*/) { note(words_for(what)); }

  RdsPeer& peer_of(const Context& at) {
    const auto [place, is_new] = peer_places_.try_emplace(at.event.peer, node_.peers.size());
    if (is_new) node_.peers.push_back({.address = at.event.peer, .state = "down"});
    RdsPeer& peer = node_.peers[place->second];
    if (at.connection) peer.connections.push_back(*at.connection);
    return peer;
  }

  // The connection's own evidence shows only that a program closed it. That would also hide a reset
  // at the other end, which is usually the result of a close but here is its reason.
  void explain_drop(Connection& connection, const RdsEvent::Down& down) const {
    for (const End* end : connection.ends()) {
      if (down.cause != "replaced" || connection.diagnosis.cause != "closed" || !end->end_status ||
          end->end_status->outcome != Outcome::reset) {
        continue;
      }
      connection.remarks.clear();  // they call the reset harmless
      connection.diagnosis = {
          .cause = "reset",
          .outcome = "reset",
          .failed = true,
          .summary =
              fmt::format("The {} got a TCP reset that the {} did not send and knew nothing of.",
                          name_of(*end->role), name_of(other_than(*end->role))),
          .advice = "Look for a firewall or a NAT between them that forgot the connection."};
    }
    connection.remarks.push_back(
        fmt::format("The RDS node {} dropped it: {}.", node_.address, words_for(down)));
  }

  void excuse_race(const Context& at, const std::string& loser, const std::string& winner) {
    if (!at.connection) return;
    Diagnosis& diagnosis = connections_[*at.connection - 1].diagnosis;
    diagnosis = {.cause = "rds_connect_race",
                 .outcome = diagnosis.outcome,
                 .summary = fmt::format("The RDS nodes {} and {} connected to each other at once, "
                                        "and this attempt gave way to the other, as it should.",
                                        loser, winner)};
  }

  void note(const std::string& words) { ++notes_[words]; }

  RdsNode node_;
  std::vector<Connection>& connections_;
  std::map<std::string, std::size_t> peer_places_;
  std::map<std::string, std::uint64_t> notes_;
};

}  // namespace

void diagnose_rds(Report& report, std::span<const RdsEvent> events) {
  if (events.empty()) return;
  const ConnectionFinder finder{report.connections};
  using Identity = std::tuple<std::string_view, std::optional<std::int64_t>, std::string_view>;
  std::map<Identity, std::size_t> places;
  std::vector<NodeHistory> histories;
  for (const RdsEvent& event : events) {
    const auto [place, is_new] =
        places.try_emplace({event.clock, event.process->id, event.node}, histories.size());
    if (is_new) histories.emplace_back(event, report.connections);
    histories[place->second].add(event, finder.number_for(event));
  }
  for (NodeHistory& history : histories) report.rds.push_back(std::move(history).finish());
}

}  // namespace iwarp::tools
