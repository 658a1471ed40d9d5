#include "transport/api/roce_end.hpp"

namespace iwarp::api {

cm::ConnParam RoceEnd::offer(connect::RoceCall::Step step, core::QueuePair& queue_pair,
                             const ConnectParameters& parameters, const trace::TraceId& trace_id) {
  constexpr std::uint8_t kMostRetries = 7;
  if (std::max(parameters.ird, parameters.ord) > core::kMaxReadDepth)
    throw_error(EINVAL, "IRD and ORD are at most " + std::to_string(core::kMaxReadDepth));
  if (queue_pair.attributes().qp_state > IBV_QPS_INIT)
    throw_error(EINVAL, "the queue pair has been used for a connection, or has failed");
  cm::ConnParam offer =
      call_.offer(step, parameters.private_data,
                  {.queue_pair = queue_pair.number(),
                   .port = trace_id.local.port,
                   .responder_resources = static_cast<std::uint8_t>(parameters.ird),
                   .initiator_depth = static_cast<std::uint8_t>(parameters.ord),
                   .retry_count = kMostRetries,
                   .rnr_retry_count = kMostRetries},
                  trace_id);
  queue_pair_ = queue_pair.shared_from_this();
  placeholder_ = connect::make_placeholder(device_);
  return offer;
}

void RoceEnd::connect_queue_pair(const trace::TraceId& trace_id) {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    const auto [attributes, mask] = call_.change_to(state, trace_id, 0, {});
    device_->modify(*queue_pair_, attributes, mask);
  }
}

void RoceEnd::flush() {
  if (!queue_pair_) return;
  queue_pair_->serve([this] { queue_pair_->context().fail(core::Stop::modified); });
}

}  // namespace iwarp::api
