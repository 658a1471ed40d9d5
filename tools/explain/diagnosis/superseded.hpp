// Programs connect both ways and reject one, or try again until the server is up.
#pragma once

#include <span>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// An attempt that was rejected or refused has not failed if the same two sides then had a working
// connection. The connections must have their diagnoses, and their final places.
void excuse_superseded(std::span<Connection> connections);

}  // namespace iwarp::tools
