// Makes one connection of what several captures show of a RoCE or InfiniBand one.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// The captures may be from different places and clocks, or follow each other.
std::vector<Connection> merge_captures(std::vector<Connection> captured);

}  // namespace iwarp::tools
