// What `iwarp status` prints. Pure.
#pragma once

#include <string>
#include <vector>

#include "tools/status/query.hpp"

namespace iwarp::tools::live {

std::string as_text(const std::vector<Program>& programs);
std::string as_json(const std::vector<Program>& programs);

}  // namespace iwarp::tools::live
