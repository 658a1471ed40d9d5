// Where a node answers `iwarp rds info`: a user socket, named by the node's address.
#pragma once

#include <string>

#include "iwarp/address.hpp"
#include "transport/system/user_socket.hpp"

namespace iwarp::rds {

inline std::string info_socket_prefix() { return user_socket::prefix_for("iwarp-rds"); }
inline std::string info_socket_name(const Address& node) {
  return info_socket_prefix() + node.to_string();
}

}  // namespace iwarp::rds
