// The addresses in a program's rdma_cm_id. Those that are not IP addresses read as unspecified.
#pragma once

#include <rdma/rdma_cma.h>

#include "cm/socket_address.hpp"

namespace iwarp::trace {

using cm::address_in;

inline Address local_address(const rdma_cm_id& id) { return address_in(&id.route.addr.src_addr); }

// The kernel gives an id without a peer an address of zeros.
inline Address remote_address(const rdma_cm_id& id) {
  const Address remote = address_in(&id.route.addr.dst_addr);
  return remote == Address{.family = remote.family} ? Address{} : remote;
}

}  // namespace iwarp::trace
