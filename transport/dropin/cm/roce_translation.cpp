#include "transport/dropin/cm/roce_translation.hpp"

#include <algorithm>

namespace iwarp::dropin {
namespace {

using connect::RoceCall;

ib_uverbs_ah_attr to_kernel(const ibv_ah_attr& address) {
  ib_uverbs_ah_attr out{.grh = {.sgid_index = address.grh.sgid_index,
                                .hop_limit = address.grh.hop_limit,
                                .traffic_class = address.grh.traffic_class},
                        .is_global = address.is_global,
                        .port_num = address.port_num};
  std::ranges::copy(address.grh.dgid.raw, out.grh.dgid);
  return out;
}

// An adapter shows the whole field, whatever the peer put in it.
template <typename Parameters>
void show_private_data(Parameters& parameters, Bytes data, std::size_t field_size) {
  data = data.first(std::min<std::size_t>(data.size(), UINT8_MAX));
  std::ranges::copy(data, reinterpret_cast<std::byte*>(parameters.private_data));
  parameters.private_data_len = static_cast<std::uint8_t>(std::max(data.size(), field_size));
}

RoceCall::Step step_of(const cm::MpaFrame& frame) {
  if (frame.kind == cm::MpaFrame::Kind::request) return RoceCall::Step::request;
  return frame.kind == cm::MpaFrame::Kind::reply ? RoceCall::Step::reply : RoceCall::Step::reject;
}

}  // namespace

connect::CallMessage to_message(const rdma_ucm_conn_param& parameters, std::uint16_t own_port) {
  return {.queue_pair = parameters.qp_num,
          .qkey = RoceCall::kDatagramQkey,
          .port = own_port,
          .responder_resources = parameters.responder_resources,
          .initiator_depth = parameters.initiator_depth,
          .retry_count = parameters.retry_count,
          .rnr_retry_count = parameters.rnr_retry_count,
          .flow_control = parameters.flow_control,
          .srq = parameters.srq};
}

CmParameters receive_as_event(RoceCall& call, const cm::MpaFrame& peer_frame,
                              const ibv_ah_attr& way_back) {
  const Bytes data = call.receive(peer_frame);
  const std::size_t field_size = call.private_data_size(step_of(peer_frame));
  const connect::CallMessage peer = call.peer().value_or(connect::CallMessage{});
  if (call.is_datagram()) {
    rdma_ucm_ud_param ud{
        .qp_num = peer.queue_pair, .qkey = peer.qkey, .ah_attr = to_kernel(way_back)};
    show_private_data(ud, data, field_size);
    return {.ud = ud};
  }
  // The depths are crossed, to read as this side's.
  rdma_ucm_conn_param connected{.qp_num = peer.queue_pair,
                                .srq = peer.srq,
                                .responder_resources = peer.initiator_depth,
                                .initiator_depth = peer.responder_resources,
                                .flow_control = peer.flow_control,
                                .retry_count = peer.retry_count,
                                .rnr_retry_count = peer.rnr_retry_count};
  show_private_data(connected, data, field_size);
  return {.conn = connected};
}

CmParameters to_multicast_event(const ibv_ah_attr& group) {
  return {.ud = {.qp_num = wire::kMulticastQueuePair,
                 .qkey = RoceCall::kDatagramQkey,
                 .ah_attr = to_kernel(group)}};
}

ib_uverbs_qp_attr to_kernel(const RoceCall::Change& change) {
  const ibv_qp_attr& in = change.attributes;
  return {.qp_attr_mask = static_cast<std::uint32_t>(change.mask),
          .qp_state = in.qp_state,
          .path_mtu = in.path_mtu,
          .qkey = in.qkey,
          .rq_psn = in.rq_psn,
          .sq_psn = in.sq_psn,
          .dest_qp_num = in.dest_qp_num,
          .qp_access_flags = in.qp_access_flags,
          .ah_attr = to_kernel(in.ah_attr),
          .max_rd_atomic = in.max_rd_atomic,
          .max_dest_rd_atomic = in.max_dest_rd_atomic,
          .min_rnr_timer = in.min_rnr_timer,
          .port_num = in.port_num,
          .timeout = in.timeout,
          .retry_cnt = in.retry_cnt,
          .rnr_retry = in.rnr_retry};
}

ib_user_path_rec to_path(const wire::Gid& source, const ibv_ah_attr& address) {
  constexpr std::uint8_t kExactly = 2;
  ib_user_path_rec path{.reversible = 1,
                        .mtu = IBV_MTU_4096,
                        .pkey = 0xFFFF,
                        .hop_limit = address.grh.hop_limit,
                        .traffic_class = address.grh.traffic_class,
                        .numb_path = 1,
                        .mtu_selector = kExactly,
                        .rate_selector = kExactly,
                        .rate = IBV_RATE_10_GBPS};
  std::ranges::copy(source, path.sgid);
  std::ranges::copy(address.grh.dgid.raw, path.dgid);
  return path;
}

}  // namespace iwarp::dropin
