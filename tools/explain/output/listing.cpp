#include "tools/explain/output/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "tools/common/words.hpp"

namespace iwarp::tools {

namespace {

std::vector<ListedRdsNode> rds_nodes_in(const Listing& listing) {
  const bool lists_all = listing.entries.size() == listing.report->connections.size();
  const auto is_listed = [&](std::size_t number) {
    return std::ranges::binary_search(listing.entries, number, {}, &Entry::number);
  };
  std::vector<ListedRdsNode> nodes;
  for (const RdsNode& node : listing.report->rds) {
    ListedRdsNode listed{&node};
    for (const RdsPeer& peer : node.peers) {
      if (lists_all || std::ranges::any_of(peer.connections, is_listed))
        listed.peers.push_back(&peer);
    }
    if (lists_all || !listed.peers.empty()) nodes.push_back(std::move(listed));
  }
  return nodes;
}

// A call that failed before there was a connection is about the end's own address.
std::string failures_at(const End& end) {
  std::string text;
  for (const ProgramEvent& event : end.application.events) {
    if (event.is_completion()) text += ' ' + event.name;
  }
  for (const FailedCall& call : end.application.failed_calls) {
    if (end.connected_at || end.shows_protocol()) break;
    text += fmt::format(" {} {} {}", call.call, call.error, end.local.value_or(""));
  }
  return text;
}

}  // namespace

std::string particulars_of(const Connection& connection) {
  std::string text;
  if (const Terminate* terminate = connection.find(&End::terminate)) {
    text += ' ' + numbers_of(terminate->violation);
  }
  const cm::MpaFrame* reply = connection.find(&End::reply);
  if (reply != nullptr && reply->kind == cm::MpaFrame::Kind::reject) {
    text += ' ' + quoted(reply->private_data);
  }
  const End* witness = connection.witness();
  if (connection.diagnosis.failed && witness != nullptr)
    (text += ' ') += witness->end_status->state.name();
  for (const End* end : connection.ends()) {
    if (!end->faults.empty()) text += ' ' + end->faults.front().spec;
    if (end->refusal) text += ' ' + end->refusal->kind;
    if (connection.diagnosis.failed) text += failures_at(*end);
  }
  for (const End* end : connection.ends()) {
    if (!end->cm || !end->cm->reject_reason) continue;
    text += fmt::format(" {} {}", *end->cm->reject_reason, quoted(end->cm->private_data));
  }
  return text;
}

std::string responder_of_group(const Connection& connection) {
  return without_queue_pair(connection.address_of(Role::responder).value_or(""));
}

bool Listing::has_failure() const {
  return std::ranges::any_of(notes, &ProgramNote::fails_the_job) ||
         std::ranges::any_of(entries, [](const Entry& entry) {
           return entry.connection->diagnosis.fails_the_job();
         });
}

Listing list(const Report& report, const Filter& filter) {
  Listing listing{.report = &report};
  std::size_t number = 0;
  for (const Connection& connection : report.connections) {
    if (filter.admits(++number, connection)) listing.entries.push_back({number, &connection});
  }
  listing.rds = rds_nodes_in(listing);
  if (listing.entries.size() == report.connections.size()) listing.notes = report.notes;
  return listing;
}

std::vector<Group> groups_of(const Listing& listing) {
  using Key = std::tuple<bool, std::string_view, std::string_view, std::string>;
  std::map<Key, std::size_t> places;
  std::vector<Group> groups;
  for (const Entry& entry : listing.entries) {
    const Diagnosis& diagnosis = entry.connection->diagnosis;
    const auto [place, is_new] = places.try_emplace(
        {diagnosis.failed, diagnosis.cause, diagnosis.outcome,
         responder_of_group(*entry.connection) + particulars_of(*entry.connection)},
        groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(entry);
  }
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::tuple{!group.front().connection->diagnosis.failed, -std::ssize(group),
                      group.front().number};
  });
  return groups;
}

}  // namespace iwarp::tools
