// Where a node answers `iwarp rds info`: an abstract unix socket, named by user and address. Anyone
// can bind or call such a name, so each side checks who the other is.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string>

#include "transport/system/descriptor.hpp"

namespace iwarp::rds {

class InfoSocketName {
 public:
  static std::string prefix() { return "iwarp-rds/" + std::to_string(::geteuid()) + '/'; }

  explicit InfoSocketName(const Address& node)
      : length_{(prefix() + node.to_string()).copy(&name_.sun_path[1], sizeof name_.sun_path - 1)} {
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name_); }
  socklen_t size() const {
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length_);
  }

 private:
  sockaddr_un name_{.sun_family = AF_UNIX};
  std::size_t length_;
};

inline bool is_same_user(const Descriptor& connection) {
  ucred other{};
  socklen_t size = sizeof other;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 &&
         other.uid == ::geteuid();
}

}  // namespace iwarp::rds
