// From a capture's directions and exchanges to the evidence on each connection.
#pragma once

#include <string>
#include <vector>

#include "tools/explain/captures/infiniband/traffic.hpp"
#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools::captures::ib {

// No more packets will come. Each connection has both ends, and `capture` for their clock.
std::vector<Connection> connections_in(Traffic& traffic, const std::string& capture,
                                       Timestamp capture_end);

}  // namespace iwarp::tools::captures::ib
