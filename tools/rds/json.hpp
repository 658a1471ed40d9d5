// The results for scripts. docs/rds-commands.md describes each key.
#pragma once

#include <string>
#include <vector>

#include "iwarp/rds.hpp"
#include "tools/rds/request.hpp"
#include "tools/rds/stress/tally.hpp"

namespace iwarp::tools::rds {

std::string as_json(const std::vector<iwarp::rds::Snapshot>& nodes, const InfoRequest& request);
std::string as_json(const StressResult& result);

}  // namespace iwarp::tools::rds
