// The history of each RDS node, tied to the connections that it made.
#pragma once

#include <span>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// After diagnose(). Fills in the report's RDS nodes, and revises the diagnosis of the connections
// that RDS ended itself. The events of one process must be in order of time.
void diagnose_rds(Report& report, std::span<const RdsEvent> events);

}  // namespace iwarp::tools
