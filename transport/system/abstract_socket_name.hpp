// The address of a unix socket that has no file, and goes when its socket is closed. Each network
// namespace has its own names.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string_view>

namespace iwarp {

class AbstractSocketName {
 public:
  explicit AbstractSocketName(std::string_view name)
      : length_{name.copy(&name_.sun_path[1], sizeof name_.sun_path - 1)} {}

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name_); }
  socklen_t size() const {
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length_);
  }

 private:
  sockaddr_un name_{.sun_family = AF_UNIX};
  std::size_t length_;
};

}  // namespace iwarp
