// The five fields that open every iwarp_rds event.
#pragma once

#include <string>

#include "trace/format.hpp"
#include "trace/trace_id.hpp"

namespace iwarp::trace {

// The two RDS nodes that an event is about, and the RDMA connection between them if there is one.
struct RdsTraceId {
  Address local_node;
  Address peer_node;
  TraceId connection;
};

// Built in a tracepoint's arguments, which LTTng evaluates only while the tracepoint is on.
struct RdsLabel {
  explicit RdsLabel(const RdsTraceId& trace_id)
      : node{trace_id.connection.node},
        local{print_ip_addr(trace_id.connection.local)},
        remote{print_ip_addr(trace_id.connection.remote)},
        local_node{print_ip_addr(trace_id.local_node)},
        peer_node{print_ip_addr(trace_id.peer_node)} {}

  std::uint64_t node;
  std::string local;
  std::string remote;
  std::string local_node;
  std::string peer_node;
};

}  // namespace iwarp::trace

// clang-format off
#define IWARP_RDS_LABEL_FIELDS(label)                             \
  lttng_ust_field_integer(std::uint64_t, node, (label).node)      \
  lttng_ust_field_string(local, (label).local.c_str())            \
  lttng_ust_field_string(remote, (label).remote.c_str())          \
  lttng_ust_field_string(local_node, (label).local_node.c_str())  \
  lttng_ust_field_string(peer_node, (label).peer_node.c_str())
// clang-format on
