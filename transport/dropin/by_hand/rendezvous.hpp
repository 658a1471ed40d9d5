// Queue pairs connected by hand. When both have been moved to RTR, the one with the lower address
// opens an ordinary MPA connection to the other's process, and introduces itself in the request.
#pragma once

#include <infiniband/verbs.h>

#include <memory>

#include "transport/device/queue_pair.hpp"

namespace iwarp::dropin {

// This process's. They reserve a TCP port, but nothing listens on it yet. A forked child gets new
// ones.
ibv_gid own_gid();
std::uint16_t own_lid();

// Starts listening, if that is possible.
void expect_connections_by_hand();

// Destroying it ends the connection, or the wait for it.
class HandConnection;
// Throws if the address is not that of an iwarp device.
std::shared_ptr<HandConnection> connect_by_hand(
    const std::shared_ptr<device::QueuePair>& queue_pair, const ibv_ah_attr& address,
    std::uint32_t peer_queue_pair);

}  // namespace iwarp::dropin
