#include "tools/explain/output/rds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/prose.hpp"

namespace iwarp::tools {
namespace {

constexpr std::size_t kRdsConnectionsShown = 3;

using Failures = std::vector<const RdsFailure*>;

// Null unless it says more than that one side closed.
const Connection* failed_connection_of(const RdsFailure& failure, const Report& report) {
  if (!failure.connection) return nullptr;
  const Connection& connection = report.connections[*failure.connection - 1];
  const Diagnosis& diagnosis = connection.diagnosis;
  return diagnosis.failed || is_failure(diagnosis.outcome) ? &connection : nullptr;
}

// Those with one cause. Breaks come before attempts, and then the larger groups.
std::vector<Failures> failures_by_cause(const RdsPeer& peer, const Report& report) {
  std::map<std::tuple<bool, std::string_view, std::string>, Failures> by_cause;
  for (const RdsFailure& failure : peer.failures) {
    const Connection* connection = failed_connection_of(failure, report);
    // A broken connection reaches RDS as an event or as a flushed request, whichever is first.
    const bool is_symptom = connection != nullptr && failure.was_up() &&
                            (failure.down.kind == "cm_event" || failure.down.kind == "completion");
    by_cause[{failure.was_up(), is_symptom ? std::string_view{} : failure.summary,
              connection != nullptr ? connection->diagnosis.cause + particulars_of(*connection)
                                    : ""}]
        .push_back(&failure);
  }
  std::vector<Failures> groups;
  groups.reserve(by_cause.size());
  for (auto& [cause, group] : by_cause) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const Failures& group) {
    return std::tuple{!group[0]->was_up(), -std::ssize(group), group[0]->time};
  });
  return groups;
}

RdsSection::Line line_for(const Failures& group, const Report& report) {
  RdsSection::Line line;
  std::vector<std::string_view> seen;
  std::optional<std::chrono::nanoseconds> longest;
  for (const RdsFailure* failure : group) {
    if (std::ranges::count(seen, failure->summary) == 0) seen.emplace_back(failure->summary);
    longest = std::max(longest, failure->outage);
    if (!failure->connection) continue;
    if (line.connections.size() < kRdsConnectionsShown) {
      line.connections.push_back(*failure->connection);
    } else {
      ++line.more_connections;
    }
  }
  const bool was_up = group[0]->was_up();
  line.text = counted(group.size(), was_up ? "break" : "failed attempt");
  if (was_up && longest) {
    line.text += fmt::format(", reconnected {} {}", group.size() == 1 ? "in" : "within",
                             duration_text(*longest));
    if (!group.back()->outage) line.text += " but for the last";
  }
  line.text += fmt::format(": {}.", fmt::join(seen, ", or "));
  if (const Connection* connection = failed_connection_of(*group[0], report)) {
    line.text += ' ' + connection->diagnosis.summary;
  }
  return line;
}

RdsSection section_for(const std::string& node, const RdsPeer& peer, const Report& report) {
  RdsSection section{
      fmt::format("{}, peer {}: {}", node, peer.address, counted(peer.reconnects, "reconnect"))};
  if (peer.resent > 0)
    section.title += fmt::format(", {} sent again", counted(peer.resent, "message"));
  section.title += fmt::format(", {} at the end", peer.state);
  for (const Failures& group : failures_by_cause(peer, report)) {
    section.lines.push_back(line_for(group, report));
  }
  if (peer.restarts > 0) {
    section.lines.push_back(
        {fmt::format("{} of the peer left {} in doubt.", counted(peer.restarts, "restart"),
                     counted(peer.in_doubt, "message"))});
  }
  if (peer.abandoned > 0) {
    section.lines.push_back(
        {fmt::format("It gave up {} that the peer had not acknowledged, when a socket or the node "
                     "was closed.",
                     counted(peer.abandoned, "message"))});
  }
  if (peer.lost_races > 0) {
    section.lines.push_back({fmt::format("{} gave way to the peer's own, which is no failure.",
                                         counted(peer.lost_races, "attempt"))});
  }
  return section;
}

void write_rds_failure(JsonWriter& json, const RdsFailure& failure) {
  json.object([&] {
    json.key("time").value(time_text(failure.time));
    json.key("state").value(failure.down.state);
    json.key("kind").value(failure.down.kind);
    json.key("cause").value(failure.down.cause);
    json.key("summary").value(failure.summary);
    json.key("connection").value(failure.connection);
    json.key("outage_us");
    failure.outage ? json.value(*failure.outage / std::chrono::microseconds{1})
                   : json.value(nullptr);
  });
}

void write_rds_peer(JsonWriter& json, const RdsPeer& peer) {
  json.object([&] {
    json.key("peer").value(peer.address);
    json.key("state").value(peer.state);
    json.key("reconnects").value(peer.reconnects);
    json.key("resent").value(peer.resent);
    json.key("lost_races").value(peer.lost_races);
    json.key("restarts").value(peer.restarts);
    json.key("in_doubt").value(peer.in_doubt);
    json.key("abandoned").value(peer.abandoned);
    json.key("failures").array([&] {
      for (const RdsFailure& failure : peer.failures) write_rds_failure(json, failure);
    });
  });
}

}  // namespace

std::vector<RdsSection> rds_sections(const Listing& listing) {
  std::vector<RdsSection> sections;
  for (const auto& [node, peers] : listing.rds) {
    const std::string name = fmt::format("RDS node {}{}", node->address,
                                         node->program.empty() ? "" : ' ' + node->program);
    if (!node->notes.empty()) sections.push_back({name});
    for (const std::string& note : node->notes) sections.back().lines.push_back({note});
    for (const RdsPeer* peer : peers) sections.push_back(section_for(name, *peer, *listing.report));
  }
  return sections;
}

std::string rds_as_text(const Listing& listing, std::size_t width) {
  std::string text;
  for (const auto& [title, lines] : rds_sections(listing)) {
    text += '\n' + styled_paragraph(Style::bold, title, width);
    for (const auto& [words, connections, more] : lines) {
      std::string line = words;
      if (!connections.empty()) {
        line += fmt::format(" See #{}{}.", fmt::join(connections, ", #"),
                            more > 0 ? fmt::format(" and {} more", more) : "");
      }
      text += paragraph("   - ", line, width);
    }
  }
  return text;
}

void write_rds(JsonWriter& json, const Listing& listing) {
  json.array([&] {
    for (const ListedRdsNode& listed : listing.rds) {
      const RdsNode& node = *listed.node;
      json.break_line();
      json.object([&] {
        json.key("node").value(node.address);
        json.key("program");
        node.program.empty() ? json.value(nullptr) : json.value(node.program);
        json.key("notes").value(node.notes);
        json.key("peers").array([&] {
          for (const RdsPeer* peer : listed.peers) write_rds_peer(json, *peer);
        });
      });
    }
  });
}

}  // namespace iwarp::tools
