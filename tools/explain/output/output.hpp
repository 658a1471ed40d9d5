// The forms in which a report is printed.
#pragma once

#include <string>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

std::string as_json(const Report& report);
// Each connection, then the totals.
std::string as_text(const Report& report);
std::string as_text(const Connection& connection);
std::string totals_as_text(const Report& report);

}  // namespace iwarp::tools
