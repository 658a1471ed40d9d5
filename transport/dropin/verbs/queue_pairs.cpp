// Making, changing, querying and destroying queue pairs.

#include "transport/dropin/verbs/queue_pairs.hpp"

#include <unordered_map>

#include "transport/dropin/by_hand/rendezvous.hpp"
#include "transport/dropin/verbs/access.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/dropin/verbs/stand_in.hpp"
#include "transport/dropin/verbs/work_builder.hpp"

namespace iwarp::dropin {
namespace {

using Phase = device::QueuePair::Phase;
using QueuePairs = Locked<std::unordered_map<std::uint32_t, Qp*>, Table::queue_pairs>;

// Adapters round these up too, and programs have come to rely on it.
constexpr std::uint32_t kLeastInlineBytes = 64;

ibv_qp_cap granted(ibv_qp_cap wanted, bool shares_receives) {
  return {.max_send_wr = std::max(wanted.max_send_wr, 1U),
          .max_recv_wr = shares_receives ? 0 : std::max(wanted.max_recv_wr, 1U),
          .max_send_sge = std::max(wanted.max_send_sge, 1U),
          .max_recv_sge = shares_receives ? 0 : std::max(wanted.max_recv_sge, 1U),
          .max_inline_data = std::max(wanted.max_inline_data, kLeastInlineBytes)};
}

// ibv_qp_init_attr is the beginning of ibv_qp_init_attr_ex.
template <typename Wanted>
std::unique_ptr<Qp> make_qp(ibv_pd* pd, Wanted& wanted) {
  fail_if_due(Verb::create_qp);
  if (wanted.qp_type != IBV_QPT_RC) unsupported("a queue pair that is not reliable-connected");
  if (wanted.send_cq == nullptr || wanted.recv_cq == nullptr)
    throw_error(EINVAL, "a completion queue is missing");
  const ibv_qp_cap cap = granted(wanted.cap, wanted.srq != nullptr);
  auto qp = std::make_unique<Qp>(pd->context);
  qp->core = std::make_shared<device::QueuePair>(device::QueuePair::Setup{
      .domain = self(pd).core,
      .send_completions = self(wanted.send_cq).core,
      .receive_completions = self(wanted.recv_cq).core,
      .shared_receives = wanted.srq == nullptr ? nullptr : self(wanted.srq).core,
      .sizes = {cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge,
                cap.max_inline_data},
      .on_event = [qp = qp.get()](ibv_event_type type) {
        qp->events.raise({.element = {.qp = &qp->qp_base}, .event_type = type});
      }});
  qp->qp_base = {.context = pd->context,
                 .qp_context = wanted.qp_context,
                 .pd = pd,
                 .send_cq = wanted.send_cq,
                 .recv_cq = wanted.recv_cq,
                 .srq = wanted.srq,
                 .qp_num = qp->core->number(),
                 .state = IBV_QPS_RESET,
                 .qp_type = IBV_QPT_RC};
  qp->signals_all = wanted.sq_sig_all != 0;
  // Asked, an iWARP queue pair says that it begins in INIT.
  qp->attributes = {.qp_state = IBV_QPS_INIT, .path_mtu = IBV_MTU_4096, .cap = cap, .port_num = 1};
  qp->uses.push_back(self(pd).users.add());
  qp->uses.push_back(self(wanted.send_cq).users.add());
  qp->uses.push_back(self(wanted.recv_cq).users.add());
  if (wanted.srq != nullptr) qp->uses.push_back(self(wanted.srq).users.add());
  wanted.cap = cap;
  return qp;
}

ibv_qp* publish(std::unique_ptr<Qp> qp) {
  QueuePairs()->emplace(qp->qp_base.qp_num, qp.get());
  return &qp.release()->qp_base;
}

ibv_qp* create_qp_ex(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted) {
  return null_on_error([&] {
    std::uint32_t mask = wanted->comp_mask;
    if (wanted->create_flags == 0) mask &= ~IBV_QP_INIT_ATTR_CREATE_FLAGS;
    if ((mask & ~IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != IBV_QP_INIT_ATTR_PD)
      unsupported("an extended attribute of a queue pair");
    auto qp = make_qp(wanted->pd, *wanted);
    if ((mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != 0)
      add_work_builder(*qp, wanted->send_ops_flags);
    return publish(std::move(qp));
  });
}

// Most of these mean nothing over TCP, and are only kept for ibv_query_qp().
void remember(ibv_qp_attr& kept, const ibv_qp_attr& given, int mask) {
  const auto keep = [&](int flag, auto field) {
    if ((mask & flag) != 0) kept.*field = given.*field;
  };
  keep(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  keep(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  keep(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  keep(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  keep(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  keep(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  keep(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  keep(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  keep(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  keep(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  keep(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  keep(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
}

void check_attributes(const ibv_qp_attr& given, int mask) {
  if ((mask & (IBV_QP_ALT_PATH | IBV_QP_CAP | IBV_QP_RATE_LIMIT)) != 0) {
    unsupported("alternate paths, rate limits and resizing a queue pair");
  }
  if (((mask & IBV_QP_PORT) != 0 && given.port_num != 1) ||
      ((mask & IBV_QP_PKEY_INDEX) != 0 && given.pkey_index != 0)) {
    throw_error(EINVAL, "the device has one port, with one P_Key");
  }
}

// On iWARP the connection moves a queue pair to RTS and to ERR, whatever the program has asked for.
ibv_qp_state state_of(const Qp& qp) {
  const Phase phase = qp.core->phase();
  if (phase == Phase::failed) return IBV_QPS_ERR;
  return phase == Phase::streaming && !qp.by_hand ? IBV_QPS_RTS : qp.attributes.qp_state;
}

void change_state(Qp& qp, ibv_qp_state state, int mask) {
  switch (state) {
    case IBV_QPS_RESET:
      // Emptied first, so that ending the connection has nothing to flush.
      qp.core->destroy();
      qp.by_hand.reset();
      qp.core->reset();
      break;
    case IBV_QPS_ERR:
      qp.core->fail();
      qp.by_hand.reset();
      break;
    case IBV_QPS_RTR:
      // rdma_cm's own steps through the states name no peer.
      if ((mask & IBV_QP_DEST_QPN) != 0 && qp.core->phase() == Phase::idle)
        qp.by_hand = connect_by_hand(qp.core, qp.attributes.ah_attr, qp.attributes.dest_qp_num);
      break;
    case IBV_QPS_INIT:
      // Listening now spares a peer that gets to RTR first from being refused.
      if ((mask & IBV_QP_PORT) != 0) expect_connections_by_hand();
      break;
    case IBV_QPS_RTS:
    case IBV_QPS_SQD: break;  // the first step of rdma_disconnect(), whose second does the work
    default: throw_error(EINVAL, "no such state to move to");
  }
  qp.attributes.qp_state = qp.qp_base.state = state;
}

}  // namespace

void add_queue_pair_operations(verbs_context& context) { context.create_qp_ex = create_qp_ex; }

std::shared_ptr<device::QueuePair> claim_queue_pair(std::uint32_t number,
                                                    std::optional<std::uint8_t> ack_timeout) {
  const QueuePairs queue_pairs;
  const auto found = queue_pairs->find(number);
  if (found == queue_pairs->end()) return stand_in_for_queue_pair(number);
  Qp& qp = *found->second;
  const std::scoped_lock lock{qp.mutex};
  qp.attributes.timeout = ack_timeout.value_or(qp.attributes.timeout);
  return qp.core;
}

IWARP_EXPORT ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* wanted) {
  return null_on_error([&] { return publish(make_qp(pd, *wanted)); });
}

IWARP_EXPORT ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) {
  return self(qp).builder ? &self(qp) : nullptr;
}

IWARP_EXPORT int ibv_modify_qp(ibv_qp* handle, ibv_qp_attr* given, int mask) {
  return error_of([&] {
    Qp& qp = self(handle);
    fail_if_due(Verb::modify_qp, qp.core->subject());
    check_attributes(*given, mask);
    const std::scoped_lock lock{qp.mutex};
    remember(qp.attributes, *given, mask);
    if (qp.by_hand || (mask & IBV_QP_DEST_QPN) != 0)
      qp.core->limit_peer_to(to_access(qp.attributes.qp_access_flags));
    if ((mask & IBV_QP_STATE) != 0) change_state(qp, given->qp_state, mask);
  });
}

IWARP_EXPORT int ibv_query_qp(ibv_qp* handle, ibv_qp_attr* attributes, int /*mask*/,
                              ibv_qp_init_attr* made_with) {
  Qp& qp = self(handle);
  const std::scoped_lock lock{qp.mutex};
  *attributes = qp.attributes;
  attributes->qp_state = attributes->cur_qp_state = handle->state = state_of(qp);
  if (const auto terms = qp.core->terms(); terms && !qp.by_hand) {
    attributes->max_rd_atomic = static_cast<std::uint8_t>(terms->ord);
    attributes->max_dest_rd_atomic = static_cast<std::uint8_t>(terms->ird);
  }
  *made_with = {.qp_context = handle->qp_context,
                .send_cq = handle->send_cq,
                .recv_cq = handle->recv_cq,
                .srq = handle->srq,
                .cap = qp.attributes.cap,
                .qp_type = IBV_QPT_RC,
                .sq_sig_all = qp.signals_all ? 1 : 0};
  return 0;
}

// Only a message's last eight bytes are sure to be stored after the rest.
IWARP_EXPORT int ibv_query_qp_data_in_order(ibv_qp* /*qp*/, ibv_wr_opcode /*opcode*/,
                                            std::uint32_t /*flags*/) {
  return 0;
}

IWARP_EXPORT int ibv_destroy_qp(ibv_qp* handle) {
  // rdma_destroy_qp passes null for an id that has no queue pair.
  if (handle == nullptr) return errno = EINVAL;
  return error_of([&] {
    Qp& qp = self(handle);
    QueuePairs()->erase(handle->qp_num);
    qp.core->destroy();
    qp.by_hand.reset();
    qp.events.retire("ibv_destroy_qp");
    delete &qp;
  });
}

}  // namespace iwarp::dropin
