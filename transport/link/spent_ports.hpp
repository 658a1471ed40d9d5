// The source ports of this process's connections that are in TIME_WAIT. Any thread may call it.
//
// An rdma_cm id has its port before it connects, so we must bind(), and bind() never chooses a port
// in TIME_WAIT. At 250 connections a second the ports that it prefers would run out, and each
// search would take milliseconds. With timestamps, TCP can safely use such a port again.
#pragma once

#include <cstdint>
#include <optional>

#include "iwarp/address.hpp"

namespace iwarp::link {

void add_spent_port(const Address& local);
// The oldest on that IP address, once there are many.
std::optional<std::uint16_t> take_spent_port(const Address& local);

}  // namespace iwarp::link
