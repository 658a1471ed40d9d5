#include "tools/explain/output/listing.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

namespace iwarp::tools {

bool Listing::has_failure() const {
  return std::ranges::any_of(entries,
                             [](const Entry& entry) { return entry.connection->diagnosis.failed; });
}

Listing list(const Report& report, const Filter& filter) {
  Listing listing{.report = &report};
  std::size_t number = 0;
  for (const Connection& connection : report.connections) {
    if (filter.admits(++number, connection)) listing.entries.push_back({number, &connection});
  }
  return listing;
}

std::vector<Group> groups_of(const Listing& listing) {
  using Likeness = std::tuple<bool, std::string_view, std::string_view, std::string>;
  std::map<Likeness, std::size_t> places;
  std::vector<Group> groups;
  for (const Entry& entry : listing.entries) {
    const Diagnosis& diagnosis = entry.connection->diagnosis;
    const auto [place, is_new] =
        places.try_emplace({diagnosis.failed, diagnosis.cause, diagnosis.outcome,
                            entry.connection->address_of(Role::responder).value_or("")},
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
