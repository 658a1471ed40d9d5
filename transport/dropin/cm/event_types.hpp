// What is needed of librdmacm's own header, which cannot be included beside the kernel's.
#pragma once

#include <cstdint>

namespace iwarp::dropin {

// RDMA_CM_EVENT_*
extern const std::uint32_t kAddressResolved, kAddressError, kRouteResolved, kConnectRequest,
    kConnectResponse, kConnectError, kUnreachable, kRejected, kEstablished, kDisconnected,
    kDeviceRemoval, kMulticastJoin, kTimewaitExit;

// True if the program made the id's queue pair with rdma_create_qp(). `uid` is the id's address.
bool owns_queue_pair(std::uint64_t uid);
// For an id that has had an event.
bool is_synchronous(std::uint64_t uid);
// True if a connection has nothing to report after it.
bool is_last_event(std::uint32_t type);

}  // namespace iwarp::dropin
