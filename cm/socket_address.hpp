// Between an Address and the C library's socket addresses.
#pragma once

#include <netinet/in.h>

#include <cstring>

#include "iwarp/address.hpp"

namespace iwarp::cm {

// A sockaddr_in6 is large enough for both families, and is what rdma_cm's commands hold.
inline sockaddr_in6 to_sockaddr(const Address& address) {
  sockaddr_in6 storage{};
  if (address.family == Address::Family::ipv4) {
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&ipv4.sin_addr, address.ip.data(), sizeof ipv4.sin_addr);
    std::memcpy(&storage, &ipv4, sizeof ipv4);
  } else if (address.family == Address::Family::ipv6) {
    storage = {
        .sin6_family = AF_INET6, .sin6_port = htons(address.port), .sin6_scope_id = address.scope};
    std::memcpy(&storage.sin6_addr, address.ip.data(), sizeof storage.sin6_addr);
  }
  return storage;
}

// Null, and what is not an IP address, read as unspecified.
inline Address address_in(const void* socket_address) {
  if (socket_address == nullptr) return {};
  sa_family_t family = AF_UNSPEC;
  std::memcpy(&family, socket_address, sizeof family);
  Address address;
  if (family == AF_INET) {
    sockaddr_in ipv4;
    std::memcpy(&ipv4, socket_address, sizeof ipv4);
    address = {.family = Address::Family::ipv4, .port = ntohs(ipv4.sin_port)};
    std::memcpy(address.ip.data(), &ipv4.sin_addr, sizeof ipv4.sin_addr);
  } else if (family == AF_INET6) {
    sockaddr_in6 ipv6;
    std::memcpy(&ipv6, socket_address, sizeof ipv6);
    address = {.family = Address::Family::ipv6,
               .port = ntohs(ipv6.sin6_port),
               .scope = IN6_IS_ADDR_LINKLOCAL(&ipv6.sin6_addr) ? ipv6.sin6_scope_id : 0};
    std::memcpy(address.ip.data(), &ipv6.sin6_addr, sizeof ipv6.sin6_addr);
  }
  return address;
}

}  // namespace iwarp::cm
