// The transitions in a trace, as babeltrace2 reads them.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace iwarp::test {

struct TracedTransition {
  std::string node;
  std::string from;
  std::string to;
  bool inferred = false;
};

struct Transitions {
  explicit Transitions(const std::filesystem::path& trace);

  // "FROM > TO" for each that was inferred before its node was OFFLOADED.
  std::vector<std::string> inferred_in_handshakes() const;
  std::set<std::string> states_entered() const;

  std::vector<TracedTransition> all;
  std::set<std::string> unreleased_nodes;
};

}  // namespace iwarp::test
