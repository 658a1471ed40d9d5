// Posts and completions. Unless one has failed or messages are being recorded, they take no lock.

#include "trace/passthrough/data_path.hpp"

#include "trace/passthrough/forwarding.hpp"
#include "trace/passthrough/hook.hpp"
#include "trace/passthrough/registry.hpp"

namespace iwarp::trace::passthrough {
namespace {

constexpr const char* kUnknown = "unknown";

// The names are those that the software device records.
const char* name_of(ibv_wr_opcode opcode) {
  switch (opcode) {
    case IBV_WR_SEND: return "send";
    case IBV_WR_SEND_WITH_INV: return "send_with_invalidate";
    case IBV_WR_SEND_WITH_IMM: return "send_with_immediate";
    case IBV_WR_RDMA_WRITE: return "write";
    case IBV_WR_RDMA_WRITE_WITH_IMM: return "write_with_immediate";
    case IBV_WR_RDMA_READ: return "read";
    case IBV_WR_ATOMIC_FETCH_AND_ADD: return "fetch_add";
    case IBV_WR_ATOMIC_CMP_AND_SWP: return "compare_swap";
    case IBV_WR_BIND_MW: return "bind_window";
    case IBV_WR_LOCAL_INV: return "invalidate_window";
    default: return kUnknown;
  }
}

const char* name_of(ibv_wc_opcode opcode) {
  switch (opcode) {
    case IBV_WC_SEND: return "send";
    case IBV_WC_RDMA_WRITE: return "write";
    case IBV_WC_RDMA_READ: return "read";
    case IBV_WC_FETCH_ADD: return "fetch_add";
    case IBV_WC_COMP_SWAP: return "compare_swap";
    case IBV_WC_BIND_MW: return "bind_window";
    case IBV_WC_LOCAL_INV: return "invalidate_window";
    case IBV_WC_RECV: return "receive";
    case IBV_WC_RECV_RDMA_WITH_IMM: return "receive_after_write";
    default: return kUnknown;
  }
}

const char* operation_of(const ibv_send_wr& request) { return name_of(request.opcode); }
const char* operation_of(const ibv_recv_wr& /*request*/) { return "receive"; }

QpKey poster_of(const ibv_qp* qp) { return key_of(qp); }
QpKey poster_of(const ibv_srq* /*srq*/) { return {}; }

const char* verb_for(const ibv_qp* /*qp*/, const ibv_send_wr* /*list*/) { return "ibv_post_send"; }
const char* verb_for(const ibv_qp* /*qp*/, const ibv_recv_wr* /*list*/) { return "ibv_post_recv"; }
const char* verb_for(const ibv_srq* /*srq*/, const ibv_recv_wr* /*list*/) {
  return "ibv_post_srq_recv";
}

template <typename Request>
void record_posts(const QpKey& qp, const Request* request) {
  const TraceId trace_id = Registry{}.trace_id_of(qp);
  for (; request != nullptr; request = request->next) {
    std::uint32_t length = 0;
    for (int slice = 0; slice < request->num_sge; ++slice) length += request->sg_list[slice].length;
    post(trace_id, {qp.second, request->wr_id, operation_of(*request), length});
  }
}

// Recorded first: once a request is posted, the thread that sees it complete may free it.
template <typename Queue, typename Request>
int post_to(int (*driver)(Queue*, Request*, Request**), Queue* queue, Request* requests,
            Request** refused) {
  if (records_posts()) record_safely([&] { record_posts(poster_of(queue), requests); });
  if constexpr (std::is_same_v<Request, ibv_send_wr>) {
    if (queue->qp_type == IBV_QPT_UD) datagram(*queue);
  }
  const int error = driver(queue, requests, refused);
  if (error != 0) verb_error(verb_for(queue, requests), error_in(error));
  return error;
}

bool is_recorded(ibv_wc_status status) { return status != IBV_WC_SUCCESS || records_completions(); }

// A failed completion has no opcode and no length.
void record_completion(const ibv_context& context, const ibv_wc& wc) {
  const TraceId trace_id = Registry{}.trace_id_of(QpKey{context.device, wc.qp_num});
  const bool succeeded = wc.status == IBV_WC_SUCCESS;
  completion(trace_id,
             {wc.qp_num, wc.wr_id, succeeded ? name_of(wc.opcode) : kUnknown,
              succeeded ? wc.byte_len : 0, context.device->name},
             wc.status);
}

int poll_cq(int (*driver)(ibv_cq*, int, ibv_wc*), ibv_cq* cq, int wanted, ibv_wc* out) {
  const int count = driver(cq, wanted, out);
  for (int index = 0; index < count; ++index) {
    if (is_recorded(out[index].status))
      record_safely([&] { record_completion(*cq->context, out[index]); });
  }
  return count;
}

ibv_wc current_completion(ibv_cq_ex* cq) {
  const std::uint64_t fields = Registry{}.fields_of(cq);
  ibv_wc wc{.wr_id = cq->wr_id, .status = cq->status};
  if ((fields & IBV_WC_EX_WITH_QP_NUM) != 0) wc.qp_num = ibv_wc_read_qp_num(cq);
  if (wc.status != IBV_WC_SUCCESS) return wc;
  wc.opcode = ibv_wc_read_opcode(cq);
  if ((fields & IBV_WC_EX_WITH_BYTE_LEN) != 0) wc.byte_len = ibv_wc_read_byte_len(cq);
  return wc;
}

// Both ibv_start_poll() and ibv_next_poll().
template <typename... Attributes>
int advance(int (*driver)(ibv_cq_ex*, Attributes...), ibv_cq_ex* cq, Attributes... attributes) {
  const int error = driver(cq, attributes...);
  if (error == 0 && is_recorded(cq->status)) {
    record_safely([&] { record_completion(*cq->context, current_completion(cq)); });
  }
  return error;
}

ibv_cq_ex* create_cq_ex(ibv_cq_ex* (*driver)(ibv_context*, ibv_cq_init_attr_ex*),
                        ibv_context* context, ibv_cq_init_attr_ex* wanted) {
  ibv_cq_ex* cq = made_by("ibv_create_cq_ex", driver(context, wanted));
  if (cq == nullptr) return nullptr;
  record_safely([&] {
    Registry{}.note_fields(cq, wanted->wc_flags);
    Hook<advance<ibv_poll_cq_attr*>>::install(cq->start_poll);
    Hook<advance<>>::install(cq->next_poll);
  });
  return cq;
}

ibv_qp* create_qp_ex(ibv_qp* (*driver)(ibv_context*, ibv_qp_init_attr_ex*), ibv_context* context,
                     ibv_qp_init_attr_ex* wanted) {
  ibv_qp* qp = made_by("ibv_create_qp_ex", driver(context, wanted));
  if (qp != nullptr) qp_create(*qp);
  return qp;
}

}  // namespace

void hook_data_path(ibv_context& context) {
  Hook<post_to<ibv_qp, ibv_send_wr>>::install(context.ops.post_send);
  Hook<post_to<ibv_qp, ibv_recv_wr>>::install(context.ops.post_recv);
  Hook<post_to<ibv_srq, ibv_recv_wr>>::install(context.ops.post_srq_recv);
  Hook<poll_cq>::install(context.ops.poll_cq);
  if (verbs_context* extended = verbs_get_ctx_op(&context, create_cq_ex)) {
    Hook<create_cq_ex>::install(extended->create_cq_ex);
  }
  if (verbs_context* extended = verbs_get_ctx_op(&context, create_qp_ex)) {
    Hook<create_qp_ex>::install(extended->create_qp_ex);
  }
}

}  // namespace iwarp::trace::passthrough
