// What `iwarp explain` concludes.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::tools {

struct Report {
  std::vector<Connection> connections;  // in the order they began
  Gaps gaps;
  std::vector<RdsNode> rds;
  std::vector<ProgramNote> notes;  // that no connection has; failures first
};

}  // namespace iwarp::tools
