#include "transport/connect/roce/call.hpp"

#include <bit>

#include "trace/cm_events.hpp"
#include "transport/system/random.hpp"

namespace iwarp::connect {
namespace {

// Linux's for RoCE.
constexpr std::uint8_t kDefaultAckTimeout = 17;
constexpr std::uint8_t kDefaultHopLimit = 64;
constexpr std::uint8_t kMostRetries = 7;

}  // namespace

void CallMessage::append_to(std::vector<std::byte>& private_data) const {
  private_data.resize(private_data.size() + kSize);
  const MutableBytes out = std::span{private_data}.last(kSize);
  store_be<std::uint32_t>(out, 0, queue_pair);
  store_be<std::uint32_t>(out, 4, psn);
  store_be<std::uint32_t>(out, 8, qkey);
  store_be<std::uint16_t>(out, 12, port);
  std::size_t offset = 14;
  for (const std::uint8_t field :
       {responder_resources, initiator_depth, retry_count, rnr_retry_count, flow_control, srq}) {
    store_be<std::uint8_t>(out, offset++, field);
  }
}

CallMessage CallMessage::take_from(Bytes& private_data) {
  if (private_data.size() < kSize) return {};
  const Bytes in = private_data.last(kSize);
  private_data = private_data.first(private_data.size() - kSize);
  const auto at_most = [in](std::size_t offset, unsigned limit) {
    return static_cast<std::uint8_t>(std::min<unsigned>(load_be<std::uint8_t>(in, offset), limit));
  };
  return {.queue_pair = load_be<std::uint32_t>(in, 0) & 0xFFFFFF,
          .psn = load_be<std::uint32_t>(in, 4) & 0xFFFFFF,
          .qkey = load_be<std::uint32_t>(in, 8),
          .port = load_be<std::uint16_t>(in, 12),
          .responder_resources = at_most(14, core::kMaxReadDepth),
          .initiator_depth = at_most(15, core::kMaxReadDepth),
          .retry_count = at_most(16, kMostRetries),
          .rnr_retry_count = at_most(17, kMostRetries),
          .flow_control = at_most(18, 1),
          .srq = at_most(19, 1)};
}

RoceCall::RoceCall(NetworkDevice& device, bool is_datagram)
    : device_{&device}, is_datagram_{is_datagram}, psn_{unpredictable<std::uint32_t>() >> 8} {}

link::PortSpace RoceCall::port_space() const {
  return is_datagram_ ? link::PortSpace::datagram : link::PortSpace::connected;
}

Settings RoceCall::settings() const {
  Settings settings = device_->settings();
  settings.link.port_space = port_space();
  // The RTR stands for InfiniBand's RTU, which datagram ids do without.
  settings.link.cm.mpa.revision = 2;
  settings.link.cm.mpa.rtr = {.write = !is_datagram_};
  return settings;
}

std::size_t RoceCall::private_data_size(Step step) const {
  if (step == Step::request) return is_datagram_ ? 180 : 56;
  if (is_datagram_) return 136;
  return step == Step::reply ? 196 : 148;
}

cm::ConnParam RoceCall::offer(Step step, Bytes private_data, const CallMessage& message,
                              const trace::TraceId& trace_id) {
  if (private_data.size() > private_data_size(step) &&
      !device_->profile().allows(core::Habit::private_data_too_long, trace_id)) {
    throw_error(EINVAL, "the private data is longer than RoCE carries");
  }
  // The depths that count are the message's, so MPA is given none to object to.
  cm::ConnParam offer{
      {private_data.begin(), private_data.end()}, core::kMaxReadDepth, core::kMaxReadDepth};
  if (step == Step::reject) return offer;
  if (step == Step::request) retry_count_ = std::min(message.retry_count, kMostRetries);
  const auto queue_pair = device_->find(message.queue_pair);
  if (queue_pair && !is_datagram_ && !queue_pair->is_inherited()) {
    queue_pair->serve(
        [&] { queue_pair->context().call = std::make_shared<trace::TraceId>(trace_id); });
    trace::queue_pair(trace_id, message.queue_pair, trace::Purpose::announcement);
  }
  CallMessage whole = message;
  whole.psn = psn_;
  whole.append_to(offer.private_data);
  return offer;
}

Bytes RoceCall::receive(const cm::MpaFrame& peer_frame) {
  Bytes private_data = peer_frame.private_data;
  if (peer_frame.kind == cm::MpaFrame::Kind::reject) return private_data;
  peer_ = CallMessage::take_from(private_data);
  if (peer_frame.kind == cm::MpaFrame::Kind::request) retry_count_ = peer_->retry_count;
  return private_data;
}

ibv_ah_attr RoceCall::address(const trace::TraceId& ends, std::uint8_t tos) const {
  GidTable& gids = device_->gids();
  const std::uint8_t index = gids.index_for(ends.local);
  const wire::Gid peer = is_loopback(ends.remote) ? gids.at(index)->gid : gid_of(ends.remote);
  return {.grh = {.dgid = std::bit_cast<ibv_gid>(peer),
                  .sgid_index = index,
                  .hop_limit = kDefaultHopLimit,
                  .traffic_class = tos},
          .is_global = 1,
          .port_num = 1};
}

RoceCall::Change RoceCall::change_to(ibv_qp_state state, const trace::TraceId& ends,
                                     std::uint8_t tos,
                                     std::optional<std::uint8_t> ack_timeout) const {
  const CallMessage peer = peer_.value_or(CallMessage{});
  ibv_qp_attr attributes{.qp_state = state,
                         .path_mtu = IBV_MTU_4096,
                         .qkey = kDatagramQkey,
                         .rq_psn = peer.psn,
                         .sq_psn = psn_,
                         .dest_qp_num = peer.queue_pair,
                         .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                         .max_rd_atomic = peer.responder_resources,
                         .max_dest_rd_atomic = peer.initiator_depth,
                         .port_num = 1,
                         .timeout = ack_timeout.value_or(kDefaultAckTimeout),
                         .retry_cnt = retry_count_,
                         .rnr_retry = peer.rnr_retry_count};
  if (peer.initiator_depth != 0 || !device_->options().strict)
    attributes.qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

  if (state == IBV_QPS_INIT || is_datagram_) {
    return {attributes, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                            (is_datagram_ ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)};
  }
  if (!peer_ || (state != IBV_QPS_RTR && state != IBV_QPS_RTS))
    throw_error(EINVAL, "the id has no attributes for that state");
  if (state == IBV_QPS_RTS) {
    return {attributes, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                            IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC};
  }
  attributes.ah_attr = address(ends, tos);
  return {attributes, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER};
}

std::shared_ptr<core::QueuePair> make_placeholder(const std::shared_ptr<core::Device>& device) {
  const auto completions = std::make_shared<core::CompletionQueue>(1);
  return core::QueuePair::create_owned({.domain = std::make_shared<core::Domain>(device),
                                        .send_completions = completions,
                                        .receive_completions = completions,
                                        .sizes = {1, 1, 1, 1, 0}});
}

}  // namespace iwarp::connect
