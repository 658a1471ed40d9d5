// How far the clocks of a connection's two ends are apart.
#pragma once

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Sets Connection::clock_offset where there are two clocks, and remarks on a large one.
void align_clocks(Connection& connection);

}  // namespace iwarp::tools
