// The moments of both ends, in one sequence.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

struct TimelineEntry {
  Role role;
  Moment moment;
};

// In order of time, with runs of repeats folded into a line that counts them.
std::vector<TimelineEntry> timeline_of(const Connection& connection);

}  // namespace iwarp::tools
