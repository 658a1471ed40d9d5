// Which differences merely follow from others.
#pragma once

#include "tools/inventory/comparison/comparison.hpp"

namespace iwarp::tools::inventory {

// For each difference, the place of the one that it follows from in the end, or its own.
std::vector<Index> find_causes(const Comparison& comparison);

}  // namespace iwarp::tools::inventory
