// Programs connect both ways and drop one, or try again until the server is up.
#pragma once

#include <span>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// An attempt that was rejected, refused or given up has not failed if the same two sides then had a
// working connection. The connections must have their diagnoses, and their final places.
void excuse_superseded(std::span<Connection> connections, std::span<const Listener> listeners);

}  // namespace iwarp::tools
