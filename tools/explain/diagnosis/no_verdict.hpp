// An input that shows no use of RDMA proves nothing, and must not pass for a healthy one.
#pragma once

#include <string>

#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::tools {

// For an input with no connection: why there is nothing to judge, or empty if there is.
std::string why_no_verdict(const Usage& usage);

}  // namespace iwarp::tools
