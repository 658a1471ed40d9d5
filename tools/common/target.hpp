// The one address that a command connects to.
#pragma once

#include <sys/socket.h>

#include <string>

namespace iwarp::tools {

struct Target {
  // Reads NAME:PORT, IPV4:PORT or [IPV6]:PORT. Of a name's addresses the first IPv4 one is taken,
  // or else the first. Throws std::invalid_argument.
  static Target resolve(const std::string& text);

  sockaddr_storage address{};
  socklen_t size = 0;
  std::string text;  // numeric
};

}  // namespace iwarp::tools
