// Between the device's view of a connection and rdma_cm's.
#pragma once

#include <netinet/in.h>  // ahead of the kernel's header, which then leaves its types alone
#include <rdma/rdma_user_cm.h>

#include "cm/node.hpp"
#include "trace/trace_id.hpp"
#include "transport/core/profile.hpp"

namespace iwarp::dropin {

Bytes private_data_of(const rdma_ucm_conn_param& parameters);
cm::ConnParam to_offer(const rdma_ucm_conn_param& parameters);

// The peer's frame as an event shows it: the depths are crossed, to read as this side's.
rdma_ucm_conn_param to_depths(const cm::MpaFrame& peer_frame);
// With its private data.
rdma_ucm_conn_param to_parameters(const cm::MpaFrame& peer_frame, const trace::TraceId& trace_id);

struct FailureEvent {
  std::uint32_t type;
  int status;
};
// For a connect or an accept that did not establish.
FailureEvent to_failure_event(const cm::EndStatus& end_status, cm::Role role,
                              const core::Profile& profile);

}  // namespace iwarp::dropin
