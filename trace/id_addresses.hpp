// The addresses in a program's rdma_cm_id. Those that are not IP addresses read as unspecified.
#pragma once

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include <cstring>

#include "iwarp/address.hpp"

namespace iwarp::trace {

inline Address address_in(const sockaddr* given) {
  Address address;
  if (given != nullptr && given->sa_family == AF_INET) {
    sockaddr_in ipv4;
    std::memcpy(&ipv4, given, sizeof ipv4);
    address = {.family = Address::Family::ipv4, .port = ntohs(ipv4.sin_port)};
    std::memcpy(address.ip.data(), &ipv4.sin_addr, sizeof ipv4.sin_addr);
  } else if (given != nullptr && given->sa_family == AF_INET6) {
    sockaddr_in6 ipv6;
    std::memcpy(&ipv6, given, sizeof ipv6);
    address = {.family = Address::Family::ipv6,
               .port = ntohs(ipv6.sin6_port),
               .scope = IN6_IS_ADDR_LINKLOCAL(&ipv6.sin6_addr) ? ipv6.sin6_scope_id : 0};
    std::memcpy(address.ip.data(), &ipv6.sin6_addr, sizeof ipv6.sin6_addr);
  }
  return address;
}

inline Address local_address(const rdma_cm_id& id) { return address_in(&id.route.addr.src_addr); }

// The kernel gives an id without a peer an address of zeros.
inline Address remote_address(const rdma_cm_id& id) {
  const Address remote = address_in(&id.route.addr.dst_addr);
  return remote == Address{.family = remote.family} ? Address{} : remote;
}

}  // namespace iwarp::trace
