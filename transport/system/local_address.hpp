// Asking the kernel for our own end's address.
#pragma once

#include <sys/socket.h>

#include "cm/socket_address.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp {

inline Address name_of_socket(int fd) {
  sockaddr_in6 storage{};
  socklen_t size = sizeof storage;
  checked(::getsockname(fd, reinterpret_cast<sockaddr*>(&storage), &size), "getsockname");
  return cm::address_in(&storage);
}

// The address from which the kernel would reach `remote`, with port 0.
inline Address source_for(const Address& remote) {
  // Connecting a UDP socket looks up the route and sends nothing.
  const sockaddr_in6 storage = cm::to_sockaddr(remote);
  const Descriptor probe{
      checked(::socket(storage.sin6_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket")};
  if (::connect(probe.get(), reinterpret_cast<const sockaddr*>(&storage), sizeof storage) < 0) {
    throw_error(errno, "no route to " + remote.to_string());
  }
  Address source = name_of_socket(probe.get());
  source.port = 0;
  return source;
}

}  // namespace iwarp
