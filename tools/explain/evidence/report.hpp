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
  // Why the input holds nothing to judge, as a clause. Empty if it does.
  std::string no_verdict;
};

}  // namespace iwarp::tools
