// Where a node answers `iwarp rds info`: an abstract unix socket, named by user and address. Anyone
// can bind or call such a name, so each side checks who the other is.
#pragma once

#include <sys/socket.h>

#include <string>

#include "transport/system/abstract_socket_name.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::rds {

struct InfoSocketName : AbstractSocketName {
  static std::string prefix() { return "iwarp-rds/" + std::to_string(::geteuid()) + '/'; }

  explicit InfoSocketName(const Address& node) : AbstractSocketName{prefix() + node.to_string()} {}
};

inline bool is_same_user(const Descriptor& connection) {
  ucred other{};
  socklen_t size = sizeof other;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 &&
         other.uid == ::geteuid();
}

}  // namespace iwarp::rds
