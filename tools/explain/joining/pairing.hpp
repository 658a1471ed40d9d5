// Finding the two ends that belong together.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Every end must have a role. The connections come back in the order they began.
std::vector<Connection> pair_ends(std::vector<End> ends);

}  // namespace iwarp::tools
