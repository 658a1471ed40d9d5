// The functions of libibverbs that open devices, make objects, change queue pairs, or deliver or
// await events.

#include "trace/async_source.hpp"
#include "trace/format.hpp"
#include "trace/passthrough/cm_call.hpp"
#include "trace/passthrough/data_path.hpp"
#include "trace/passthrough/forwarding.hpp"

#undef ibv_query_port
#undef ibv_reg_mr

namespace iwarp::trace::passthrough {
namespace {

TraceId trace_id_of(const ibv_qp* qp) {
  return qp != nullptr ? Registry{}.trace_id_of(key_of(qp)) : TraceId{};
}

void record_state(const ibv_qp* qp, ibv_qp_state state) {
  // librdmacm takes a new queue pair to INIT before the id shows that it has one.
  if (const ConnectionPtr owner = CmCall::current(); owner && trace_id_of(qp).node == 0) {
    Registry{}.attach(key_of(qp), owner);
  }
  const bool changed = Registry{}.note_state(key_of(qp), state);
  if (changed) qp_state(trace_id_of(qp), qp->qp_num, state);
}

std::uint16_t lid_of(ibv_context* context, std::uint8_t port) {
  IWARP_UNDERLYING_VERB(ibv_query_port);
  ibv_port_attr attributes{};
  underlying(context, port, reinterpret_cast<_compat_ibv_port_attr*>(&attributes));
  return attributes.lid;
}

PortAddress address_of_port(ibv_context* context, std::uint8_t port, std::uint8_t gid_index) {
  IWARP_UNDERLYING_VERB(ibv_query_gid);
  PortAddress address{.lid = lid_of(context, port)};
  if (underlying(context, port, gid_index, &address.gid) != 0) address.gid = {};
  return address;
}

// Destroying a queue waits until its events are acknowledged.
template <typename Function, typename Queue>
int destroy(Next<Function>& underlying, Queue* queue, const TraceId& trace_id = {}) {
  Wait wait{underlying.name(), trace_id};
  const int result = underlying(queue);
  wait.ends_with(error_in(result));
  return result;
}

}  // namespace

IWARP_EXPORT ibv_context* ibv_open_device(ibv_device* wanted) {
  IWARP_UNDERLYING_VERB(ibv_open_device);
  ibv_context* context = underlying(wanted);
  const int error = context == nullptr ? errno : 0;
  if (context != nullptr) hook_data_path(*context);
  record_safely([&] { device(wanted->name, DeviceChange::opened, error); });
  return context;
}

IWARP_EXPORT int ibv_close_device(ibv_context* context) {
  IWARP_UNDERLYING_VERB(ibv_close_device);
  const ibv_device closing = *context->device;  // it may go with its last context
  const int result = underlying(context);
  const int error = error_in(result);
  record_safely([&] { device(closing.name, DeviceChange::closed, error); });
  return result;
}

IWARP_EXPORT ibv_pd* ibv_alloc_pd(ibv_context* context) {
  IWARP_UNDERLYING_VERB(ibv_alloc_pd);
  return made_by(underlying.name(), underlying(context));
}

IWARP_EXPORT ibv_mr* ibv_reg_mr(ibv_pd* pd, void* memory, std::size_t length, int access) {
  IWARP_UNDERLYING_VERB(ibv_reg_mr);
  return made_by(underlying.name(), underlying(pd, memory, length, access));
}

// The macro ibv_reg_mr calls this unless the access flags are a constant.
IWARP_EXPORT ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* memory, std::size_t length,
                                      std::uint64_t address, unsigned access) {
  IWARP_UNDERLYING("libibverbs.so.1", ibv_reg_mr_iova2, "IBVERBS_1.8");
  return made_by("ibv_reg_mr", underlying(pd, memory, length, address, access));
}

IWARP_EXPORT ibv_cq* ibv_create_cq(ibv_context* context, int depth, void* cq_context,
                                   ibv_comp_channel* channel, int vector) {
  IWARP_UNDERLYING_VERB(ibv_create_cq);
  return made_by(underlying.name(), underlying(context, depth, cq_context, channel, vector));
}

IWARP_EXPORT ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* wanted) {
  IWARP_UNDERLYING_VERB(ibv_create_srq);
  return made_by(underlying.name(), underlying(pd, wanted));
}

IWARP_EXPORT ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* wanted) {
  IWARP_UNDERLYING_VERB(ibv_create_qp);
  ibv_qp* qp = made_by(underlying.name(), underlying(pd, wanted));
  if (qp != nullptr) qp_create(*qp);
  return qp;
}

IWARP_EXPORT int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) {
  IWARP_UNDERLYING_VERB(ibv_modify_qp);
  const int result = underlying(qp, attributes, mask);
  if (result != 0) {
    verb_error(underlying.name(), error_in(result));
    return result;
  }
  TraceId trace_id;
  record_safely([&] {
    if ((mask & IBV_QP_STATE) != 0) record_state(qp, attributes->qp_state);
    trace_id = trace_id_of(qp);
  });
  qp_modify(trace_id, *qp, *attributes, mask, address_of_port);
  return result;
}

// This is how the program learns of a change that the device has made.
IWARP_EXPORT int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask,
                              ibv_qp_init_attr* made_with) {
  IWARP_UNDERLYING_VERB(ibv_query_qp);
  const int result = underlying(qp, attributes, mask, made_with);
  if (result == 0 && (mask & IBV_QP_STATE) != 0) {
    record_safely([&] { record_state(qp, attributes->qp_state); });
  }
  return result;
}

IWARP_EXPORT int ibv_destroy_qp(ibv_qp* qp) {
  IWARP_UNDERLYING_VERB(ibv_destroy_qp);
  const QpKey key = key_of(qp);
  TraceId trace_id;
  Registry::QueuePair known;
  record_safely([&] {
    trace_id = trace_id_of(qp);
    known = Registry{}.take(key);
  });
  qp_destroy(trace_id, *qp);
  const int result = destroy(underlying, qp, trace_id);
  if (result != 0) record_safely([&] { Registry{}.put_back(key, known); });
  return result;
}

IWARP_EXPORT int ibv_destroy_cq(ibv_cq* cq) {
  IWARP_UNDERLYING_VERB(ibv_destroy_cq);
  return destroy(underlying, cq);
}

IWARP_EXPORT int ibv_destroy_srq(ibv_srq* srq) {
  IWARP_UNDERLYING_VERB(ibv_destroy_srq);
  return destroy(underlying, srq);
}

IWARP_EXPORT int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  IWARP_UNDERLYING_VERB(ibv_get_cq_event);
  return wait_on(channel->fd, {}, underlying, channel, cq, cq_context);
}

IWARP_EXPORT void ibv_ack_cq_events(ibv_cq* cq, unsigned count) {
  IWARP_UNDERLYING_VERB(ibv_ack_cq_events);
  completion_ack(count);
  underlying(cq, count);
}

IWARP_EXPORT int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  IWARP_UNDERLYING_VERB(ibv_get_async_event);
  const int result = wait_on(context->async_fd, {}, underlying, context, event);
  if (result != 0) return result;
  record_safely([&] {
    const ibv_qp* qp = queue_pair_in(*event);
    async_event(trace_id_of(qp), qp != nullptr ? qp->qp_num : 0, event->event_type,
                context->device->name);
  });
  return result;
}

IWARP_EXPORT void ibv_ack_async_event(ibv_async_event* event) {
  IWARP_UNDERLYING_VERB(ibv_ack_async_event);
  record_safely(
      [&] { ack(trace_id_of(queue_pair_in(*event)), parse_async_event(event->event_type)); });
  underlying(event);
}

}  // namespace iwarp::trace::passthrough
