// Says why each connection ended as it did.
#pragma once

#include <span>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// Fills in each connection's diagnosis and adds to its remarks. Drops failed calls that their
// program got past, which are no connections.
void diagnose(Report& report, std::span<const Listener> listeners);

}  // namespace iwarp::tools
