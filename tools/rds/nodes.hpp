// Nodes, from the addresses that users type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "iwarp/rds.hpp"

namespace iwarp::tools::rds {

// Of HOST, HOST:PORT, IPV6 or [IPV6]:PORT. Throws std::invalid_argument.
Address resolve_node(const std::string& text, std::uint16_t default_port);
// Throws, naming the cause.
iwarp::rds::Node open_node(const Address& address);
// At `local`, or else at the address from which the routes reach `peer`.
iwarp::rds::Node open_node_towards(const Address& peer, const std::optional<std::string>& local);

}  // namespace iwarp::tools::rds
