// The connections of a report that were asked for, which every kind of output shows.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tools/explain/evidence/report.hpp"
#include "tools/explain/output/filter.hpp"

namespace iwarp::tools {

struct Entry {
  std::size_t number;  // its place in the whole report, from 1
  const Connection* connection;
};

struct ListedRdsNode {
  const RdsNode* node;
  std::vector<const RdsPeer*> peers;
};

// Points into the report.
struct Listing {
  std::vector<Entry> entries;
  const Report* report;
  // If the filter hides connections, only the peers that have a listed one.
  std::vector<ListedRdsNode> rds;
  std::span<const ProgramNote> notes;  // none if the filter hides connections

  bool has_failure() const;
};

Listing list(const Report& report, const Filter& filter = {});

// What tells two connections of one cause apart, other than times, names and addresses.
std::string particulars_of(const Connection& connection);

// Its address, or its host where it has a queue pair in place of a port.
std::string responder_of_group(const Connection& connection);

// Connections with the same cause, outcome and responder, in the order they began.
using Group = std::vector<Entry>;

// Failures come first, and then the larger groups.
std::vector<Group> groups_of(const Listing& listing);

}  // namespace iwarp::tools
