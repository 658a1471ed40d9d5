// Owners of rdma-core's objects.
#pragma once

#include <fcntl.h>
#include <rdma/rdma_cma.h>

#include "cm/socket_address.hpp"
#include "transport/rds/call_failed.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::rds {

using CmId = Owned<rdma_cm_id, rdma_destroy_id>;

inline void make_non_blocking(int fd) {
  must(::fcntl(fd, F_SETFL, must(::fcntl(fd, F_GETFL), "fcntl") | O_NONBLOCK), "fcntl");
}

class SocketAddress {
 public:
  explicit SocketAddress(const Address& address) : storage_{cm::to_sockaddr(address)} {}

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }

 private:
  sockaddr_in6 storage_;
};

}  // namespace iwarp::rds
