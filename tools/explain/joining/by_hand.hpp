// Two queue pairs that are connected by hand are one connection, on any device.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools {

// Gives each traced end its peer's queue pair. Of the connections that the software device makes
// for itself, it keeps those that carried requests. Queue pairs that have named a peer or failed
// and are on no connection get one.
void join_queue_pairs(std::vector<Connection>& connections,
                      std::span<const std::shared_ptr<TracedQueuePair>> queue_pairs);

}  // namespace iwarp::tools
