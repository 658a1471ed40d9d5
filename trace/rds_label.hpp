// The five fields that open every iwarp_rds event.
#pragma once

#include <string>

#include "trace/format.hpp"
#include "trace/subject.hpp"

namespace iwarp::trace {

// The two RDS nodes that an event is about, and the RDMA connection between them if there is one.
struct RdsSubject {
  Address local_node;
  Address peer_node;
  Subject connection;
};

// Built in a tracepoint's arguments, which LTTng evaluates only while the tracepoint is on.
struct RdsLabel {
  explicit RdsLabel(const RdsSubject& subject)
      : node{subject.connection.node},
        local{print_ip_addr(subject.connection.local)},
        remote{print_ip_addr(subject.connection.remote)},
        local_node{print_ip_addr(subject.local_node)},
        peer_node{print_ip_addr(subject.peer_node)} {}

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
