// Emits the iwarp_rdma events about a program's verbs, from which `iwarp explain` pairs queue pairs
// that are connected by hand. All of them leave errno alone, and are no cancellation points.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <string_view>

#include "trace/trace_id.hpp"

namespace iwarp::trace {

struct PortAddress {
  ibv_gid gid{};
  std::uint16_t lid = 0;
};
// Leaves at 0 what it cannot find out. It is called only while the event is recorded.
using PortQuery = PortAddress (*)(ibv_context* context, std::uint8_t port, std::uint8_t gid_index);

void qp_create(const ibv_qp& qp);
// After a call that succeeded.
void qp_modify(const TraceId& trace_id, const ibv_qp& qp, const ibv_qp_attr& given, int mask,
               PortQuery query);
// Before the call, since the peer may notice at once.
void qp_destroy(const TraceId& trace_id, const ibv_qp& qp);
// For each post to a UD queue pair. Only the first of the process is recorded.
void datagram(const ibv_qp& qp);

constexpr bool is_post(std::string_view verb) {
  return verb.starts_with("ibv_post_") || verb == "ibv_wr_complete";
}
// Programs retry a post until there is room, so one that fails like the thread's last is left out.
void verb_error(const char* verb, int error, std::string_view reason = {});

}  // namespace iwarp::trace
