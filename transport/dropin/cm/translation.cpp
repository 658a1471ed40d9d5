#include "transport/dropin/cm/translation.hpp"

#include <algorithm>

#include "trace/cm_events.hpp"
#include "transport/core/limits.hpp"
#include "transport/dropin/cm/event_types.hpp"

namespace iwarp::dropin {

Bytes private_data_of(const rdma_ucm_conn_param& parameters) {
  return std::as_bytes(std::span{parameters.private_data, parameters.private_data_len});
}

cm::ConnParam to_offer(const rdma_ucm_conn_param& parameters) {
  const Bytes data = private_data_of(parameters);
  return {.private_data = {data.begin(), data.end()},
          .ird = parameters.responder_resources,
          .ord = parameters.initiator_depth};
}

rdma_ucm_conn_param to_depths(const cm::MpaFrame& peer_frame) {
  // Without the enhancement the peer says nothing. Showing 0 would leave a program that accepts
  // with the defaults unable to read.
  const auto depth = [&](std::uint16_t cm::MpaFrame::Enhancement::* field) {
    return static_cast<std::uint8_t>(
        peer_frame.enhanced ? std::min(*peer_frame.enhanced.*field, core::kMaxReadDepth)
                            : core::kMaxReadDepth);
  };
  return {.responder_resources = depth(&cm::MpaFrame::Enhancement::ord),
          .initiator_depth = depth(&cm::MpaFrame::Enhancement::ird)};
}

rdma_ucm_conn_param to_parameters(const cm::MpaFrame& peer_frame, const trace::TraceId& trace_id) {
  rdma_ucm_conn_param parameters = to_depths(peer_frame);
  const std::size_t size = std::min<std::size_t>(peer_frame.private_data.size(), UINT8_MAX);
  if (size < peer_frame.private_data.size())
    trace::note(trace_id, trace::Note::private_data_truncated);
  std::copy_n(peer_frame.private_data.begin(), size,
              reinterpret_cast<std::byte*>(parameters.private_data));
  parameters.private_data_len = static_cast<std::uint8_t>(size);
  return parameters;
}

FailureEvent to_failure_event(const cm::EndStatus& end_status, cm::Role role,
                              const core::Profile& profile) {
  switch (end_status.outcome) {
    case Outcome::rejected: return {kRejected, profile.status_of_reject};
    case Outcome::refused: return {kRejected, profile.status_of_refusal};
    case Outcome::reset:
      // InfiniBand's connection manager rejects for a program that leaves.
      if (profile.is_roce()) return {kRejected, profile.status_of_reject};
      return {role == cm::Role::initiator ? kRejected : kConnectError, -end_status.error};
    case Outcome::timed_out:
    case Outcome::unreachable: return {kUnreachable, -end_status.error};
    default: return {kConnectError, -end_status.error};
  }
}

}  // namespace iwarp::dropin
