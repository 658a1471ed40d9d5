// Making, changing, querying and destroying queue pairs.

#include "transport/dropin/verbs/queue_pairs.hpp"

#include "trace/verb_events.hpp"
#include "transport/connect/roce/call.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/dropin/verbs/work_builder.hpp"

namespace iwarp::dropin {
namespace {

using Connected = core::QueuePair::Connected;

// Adapters round these up too, and programs have come to rely on it.
constexpr std::uint32_t kLeastInlineBytes = 64;

ibv_qp_cap granted(ibv_qp_cap wanted, bool shares_receives) {
  return {.max_send_wr = std::max(wanted.max_send_wr, 1U),
          .max_recv_wr = shares_receives ? 0 : std::max(wanted.max_recv_wr, 1U),
          .max_send_sge = std::max(wanted.max_send_sge, 1U),
          .max_recv_sge = shares_receives ? 0 : std::max(wanted.max_recv_sge, 1U),
          .max_inline_data = std::max(wanted.max_inline_data, kLeastInlineBytes)};
}

void check_type(ibv_qp_type type) {
  if (type == IBV_QPT_XRC_SEND || type == IBV_QPT_XRC_RECV) unsupported("XRC");
  if (type == IBV_QPT_UD || type == IBV_QPT_UC) {
    if (!the_adapter()->profile().is_roce())
      unsupported("UD and UC queue pairs, which --device roce has");
  } else if (type != IBV_QPT_RC) {
    unsupported("a queue pair that is not RC, UC or UD");
  }
}

// ibv_qp_init_attr is the beginning of ibv_qp_init_attr_ex.
template <typename Object, typename Wanted>
Object& make_qp(ibv_pd* pd, Wanted& wanted) {
  fail_if_due(Verb::create_qp);
  check_type(wanted.qp_type);
  if (wanted.send_cq == nullptr || wanted.recv_cq == nullptr)
    throw_error(EINVAL, "a completion queue is missing");
  const ibv_qp_cap cap = granted(wanted.cap, wanted.srq != nullptr);
  auto object = std::make_unique<Object>(pd->context);
  Qp* const qp = object.get();
  qp->core = core::QueuePair::create(core::QueuePair::Setup{
      .domain = self(pd).core,
      .send_completions = self(wanted.send_cq).core,
      .receive_completions = self(wanted.recv_cq).core,
      .shared_receives = wanted.srq == nullptr ? nullptr : self(wanted.srq).core,
      .sizes = {cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge,
                cap.max_inline_data},
      .on_event =
          [qp](ibv_event_type type) {
            qp->events.raise({.element = {.qp = &qp->qp_base}, .event_type = type});
          },
      .type = wanted.qp_type});
  qp->qp_base = {.context = pd->context,
                 .qp_context = wanted.qp_context,
                 .pd = pd,
                 .send_cq = wanted.send_cq,
                 .recv_cq = wanted.recv_cq,
                 .srq = wanted.srq,
                 .qp_num = qp->core->number(),
                 .state = IBV_QPS_RESET,
                 .qp_type = wanted.qp_type};
  qp->signals_all = wanted.sq_sig_all != 0;
  qp->cap = cap;
  qp->uses = {self(pd).users.add(), self(wanted.send_cq).users.add(),
              self(wanted.recv_cq).users.add(),
              wanted.srq != nullptr ? self(wanted.srq).users.add() : nullptr};
  wanted.cap = cap;
  trace::qp_create(qp->qp_base);
  return *object.release();
}

ibv_qp* create_qp_ex(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted) {
  return null_on_error("ibv_create_qp_ex", [&] {
    check_type(wanted->qp_type);
    std::uint32_t mask = wanted->comp_mask;
    if (wanted->create_flags == 0) mask &= ~IBV_QP_INIT_ATTR_CREATE_FLAGS;
    if ((mask & ~IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != IBV_QP_INIT_ATTR_PD)
      unsupported("an extended attribute of a queue pair");
    if ((mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) == 0)
      return &make_qp<PlainQp>(wanted->pd, *wanted).qp_base;
    check_work_operations(wanted->send_ops_flags);
    auto& qp = make_qp<ExtendedQp>(wanted->pd, *wanted);
    add_work_builder(qp);
    return &qp.Qp::qp_base;
  });
}

// InfiniBand's rdma_cm only passes a queue pair's number on, so programs that want no more than a
// connection make one up. Such a connection gets a queue pair that nobody can post to. 0 is what a
// program that forgot its queue pair passes.
std::shared_ptr<core::QueuePair> placeholder_for(std::uint32_t number) {
  if (number == 0 || !the_adapter()->profile().allows(core::Habit::no_such_queue_pair))
    throw_error(EINVAL, "no queue pair has that number");
  return connect::make_placeholder(the_adapter());
}

// Unlike ibv_query_gid, this changes nothing in the device.
trace::PortAddress address_of_port(ibv_context* context, std::uint8_t /*port*/,
                                   std::uint8_t gid_index) {
  ibv_port_attr port{};
  ibv_gid_entry entry{};
  self(context).query_port(context, 1, &port, sizeof port);
  ibv_query_gid_ex(context, 1, the_profile().is_roce() ? gid_index : 0, &entry, 0);
  return {entry.gid, port.lid};
}

// On iWARP, librdmacm takes a queue pair through the states with nothing but the rights that we
// told it. That says no more than the connection's own events.
bool is_step_of_iwarp_cm(const Qp& qp, const ibv_qp_attr& given, int mask) {
  constexpr unsigned kAllRights =
      IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  const bool says_nothing = mask == IBV_QP_STATE ? given.qp_state > IBV_QPS_INIT
                                                 : mask == (IBV_QP_STATE | IBV_QP_ACCESS_FLAGS) &&
                                                       given.qp_access_flags == kAllRights;
  return says_nothing && given.qp_state != IBV_QPS_RESET && given.qp_state != IBV_QPS_ERR &&
         !qp.core->device().profile().is_roce() && qp.core->connected() != Connected::by_hand;
}

// The parent's connection is not the child's to change.
bool is_parents(const Qp& qp) {
  return qp.core->is_inherited() && qp.core->connected() != Connected::no;
}

}  // namespace

void Qp::release() {
  if (core->is_inherited() || std::exchange(is_released, true)) return;
  trace::qp_destroy(core->trace_id(), qp_base);
  for (const wire::Gid& group : std::exchange(groups, {}))
    the_adapter()->roce().detach(*core, group);
  core->destroy();
}

void add_queue_pair_operations(verbs_context& context) { context.create_qp_ex = create_qp_ex; }

std::shared_ptr<core::QueuePair> claim_queue_pair(std::uint32_t number,
                                                  std::optional<std::uint8_t> ack_timeout) {
  auto queue_pair = the_adapter()->find(number);
  if (!queue_pair) return placeholder_for(number);
  if (ack_timeout) queue_pair->set_timeout(*ack_timeout);
  return queue_pair;
}

IWARP_EXPORT ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* wanted) {
  return null_on_error(__func__, [&] { return &make_qp<PlainQp>(pd, *wanted).qp_base; });
}

IWARP_EXPORT ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) { return self(qp).extended(); }

IWARP_EXPORT int ibv_modify_qp(ibv_qp* handle, ibv_qp_attr* given, int mask) {
  return error_of(__func__, [&] {
    Qp& qp = self(handle);
    if (is_parents(qp)) return;
    fail_if_due(Verb::modify_qp, *qp.core);
    if ((mask & (IBV_QP_ALT_PATH | IBV_QP_CAP | IBV_QP_RATE_LIMIT)) != 0)
      unsupported("alternate paths, rate limits and resizing a queue pair");
    const std::scoped_lock lock{qp.mutex};
    the_adapter()->modify(*qp.core, *given, mask);
    if (!is_step_of_iwarp_cm(qp, *given, mask))
      trace::qp_modify(qp.core->trace_id(), *handle, *given, mask, address_of_port);
    if ((mask & IBV_QP_STATE) != 0) handle->state = given->qp_state;
  });
}

IWARP_EXPORT int ibv_query_qp(ibv_qp* handle, ibv_qp_attr* attributes, int /*mask*/,
                              ibv_qp_init_attr* made_with) {
  Qp& qp = self(handle);
  if (is_parents(qp)) return errno = EACCES;
  const std::scoped_lock lock{qp.mutex};
  *attributes = qp.core->attributes();
  attributes->cap = qp.cap;
  handle->state = attributes->qp_state;
  *made_with = {.qp_context = handle->qp_context,
                .send_cq = handle->send_cq,
                .recv_cq = handle->recv_cq,
                .srq = handle->srq,
                .cap = qp.cap,
                .qp_type = handle->qp_type,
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
    if (qp.core->is_inherited()) {
      qp.uses = {};
      return;
    }
    if (!qp.groups.empty()) throw_error(EBUSY, "the queue pair is attached to a multicast group");
    qp.release();
    qp.events.retire("ibv_destroy_qp");
    delete &qp;
  });
}

}  // namespace iwarp::dropin
