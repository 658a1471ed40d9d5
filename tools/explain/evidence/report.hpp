// What `iwarp explain` concludes.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::tools {

// An attempt that an earlier report of a live session had as failed, and the connection that shows
// it to be no failure. Both are numbered through all reports.
struct Superseded {
  std::size_t attempt;
  std::size_t by;
};

struct Report {
  std::vector<Connection> connections;  // in the order they began
  Gaps gaps;
  std::vector<RdsNode> rds;
  std::vector<ProgramNote> notes;  // that no connection has; failures first
  // Why the input holds nothing to judge, as a clause. Empty if it does.
  std::string no_verdict;
  std::vector<Superseded> superseded;
};

}  // namespace iwarp::tools
