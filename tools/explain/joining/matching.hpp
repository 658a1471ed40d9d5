// Finds which sightings of connections are of the same one, when two observers have each their own
// clock and a pair of addresses may be used many times.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tools/explain/joining/addresses.hpp"

namespace iwarp::tools {

struct Sighting {
  std::size_t id = 0;  // the caller's
  AddressPair addresses;
  std::string_view clock;
  Timestamp from{};
  Timestamp until{};
};

struct Match {
  std::size_t left = 0;
  std::size_t right = 0;
};

// Each id is in one match at most. Takes n log n, for each pair of clocks that saw the same
// addresses.
std::vector<Match> match_sightings(std::vector<Sighting> left, std::vector<Sighting> right);

}  // namespace iwarp::tools
