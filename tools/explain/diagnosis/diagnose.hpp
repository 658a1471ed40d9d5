// Says why each connection ended as it did.
#pragma once

#include <span>
#include <string_view>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// Fills in each connection's diagnosis and adds to its remarks. Drops failed calls that their
// program got past, which are no connections.
void diagnose(Report& report, std::span<const Listener> listeners);

// Whether a connection or a note can fail with a cause of that name.
bool is_cause(std::string_view name);

}  // namespace iwarp::tools
