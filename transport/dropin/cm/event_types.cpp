#include "transport/dropin/cm/event_types.hpp"

#include <rdma/rdma_cma.h>

namespace iwarp::dropin {

const std::uint32_t kAddressResolved = RDMA_CM_EVENT_ADDR_RESOLVED;
const std::uint32_t kAddressError = RDMA_CM_EVENT_ADDR_ERROR;
const std::uint32_t kRouteResolved = RDMA_CM_EVENT_ROUTE_RESOLVED;
const std::uint32_t kConnectRequest = RDMA_CM_EVENT_CONNECT_REQUEST;
const std::uint32_t kConnectResponse = RDMA_CM_EVENT_CONNECT_RESPONSE;
const std::uint32_t kConnectError = RDMA_CM_EVENT_CONNECT_ERROR;
const std::uint32_t kUnreachable = RDMA_CM_EVENT_UNREACHABLE;
const std::uint32_t kRejected = RDMA_CM_EVENT_REJECTED;
const std::uint32_t kEstablished = RDMA_CM_EVENT_ESTABLISHED;
const std::uint32_t kDisconnected = RDMA_CM_EVENT_DISCONNECTED;
const std::uint32_t kDeviceRemoval = RDMA_CM_EVENT_DEVICE_REMOVAL;
const std::uint32_t kMulticastJoin = RDMA_CM_EVENT_MULTICAST_JOIN;
const std::uint32_t kTimewaitExit = RDMA_CM_EVENT_TIMEWAIT_EXIT;

bool is_last_event(std::uint32_t type) {
  return type == kDisconnected || type == kRejected || type == kUnreachable ||
         type == kConnectError || type == kDeviceRemoval;
}

bool is_synchronous(std::uint64_t uid) {
  return reinterpret_cast<const rdma_cm_id*>(uid)->event != nullptr;
}

bool owns_queue_pair(std::uint64_t uid) {
  return reinterpret_cast<const rdma_cm_id*>(uid)->qp != nullptr;
}

}  // namespace iwarp::dropin
