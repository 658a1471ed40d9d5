#include "transport/dropin/verbs/posting.hpp"

#include "trace/verb_events.hpp"
#include "transport/core/queues/verbs_values.hpp"

namespace iwarp::dropin {
namespace {

[[gnu::noinline]] void bind_window(Qp& qp, const SendRequest& request, ibv_mw* mw,
                                   std::uint32_t key, const ibv_mw_bind_info& info) {
  const core::Window::Binding binding{
      .region = Stag{info.mr == nullptr ? 0 : info.mr->lkey},
      .address = info.addr,
      .length = info.length,
      .access = core::to_access(info.mw_access_flags),
      .zero_based = (info.mw_access_flags & IBV_ACCESS_ZERO_BASED) != 0,
      .key = static_cast<std::uint8_t>(key)};
  qp.core->post(request, [binding, weak = std::weak_ptr{self(mw).core}](const core::Accessor& by) {
    const auto window = weak.lock();
    return window && window->bind(by, binding);
  });
  // A program that gave only the low byte has no other way to learn the whole key.
  const auto whole = static_cast<std::uint32_t>(self(mw).core->stag(binding.key));
  if (mw->type == IBV_MW_TYPE_1 || key != whole) mw->rkey = whole;
}

[[gnu::noinline]] void invalidate_window(Qp& qp, const SendRequest& request, std::uint32_t key) {
  qp.core->post(request, [key](const core::Accessor& by) {
    return the_adapter()->stags().invalidate(by, Stag{key}) == core::Denial::none;
  });
}

SendRequest translate(const Qp& qp, const ibv_send_wr& request) {
  const bool is_local = request.opcode == IBV_WR_BIND_MW || request.opcode == IBV_WR_LOCAL_INV;
  SendRequest send{.id = request.wr_id,
                   .local = as_slices(request.sg_list, is_local ? 0 : request.num_sge),
                   .remote = {request.wr.rdma.remote_addr, Stag{request.wr.rdma.rkey}},
                   .immediate = be32toh(request.imm_data),
                   .signaled = qp.signals_all || (request.send_flags & IBV_SEND_SIGNALED) != 0,
                   .solicited = (request.send_flags & IBV_SEND_SOLICITED) != 0,
                   .fenced = (request.send_flags & IBV_SEND_FENCE) != 0,
                   .inlined = (request.send_flags & IBV_SEND_INLINE) != 0};
  switch (request.opcode) {
    case IBV_WR_SEND: send.operation = Operation::send; break;
    case IBV_WR_SEND_WITH_IMM: send.operation = Operation::send_with_immediate; break;
    case IBV_WR_SEND_WITH_INV:
      send.operation = Operation::send_with_invalidate;
      send.remote.stag = Stag{request.invalidate_rkey};
      break;
    case IBV_WR_RDMA_WRITE: send.operation = Operation::write; break;
    case IBV_WR_RDMA_WRITE_WITH_IMM: send.operation = Operation::write_with_immediate; break;
    case IBV_WR_ATOMIC_WRITE: send.operation = Operation::atomic_write; break;
    case IBV_WR_RDMA_READ: send.operation = Operation::read; break;
    case IBV_WR_ATOMIC_FETCH_AND_ADD:
      send.operation = Operation::fetch_add;
      send.remote = {request.wr.atomic.remote_addr, Stag{request.wr.atomic.rkey}};
      send.operand = request.wr.atomic.compare_add;
      break;
    case IBV_WR_ATOMIC_CMP_AND_SWP:
      send.operation = Operation::compare_swap;
      send.remote = {request.wr.atomic.remote_addr, Stag{request.wr.atomic.rkey}};
      send.compare = request.wr.atomic.compare_add;
      send.operand = request.wr.atomic.swap;
      break;
    case IBV_WR_BIND_MW:
      if (request.bind_mw.mw == nullptr ||
          (request.bind_mw.bind_info.mr == nullptr && request.bind_mw.bind_info.length != 0)) {
        throw_error(EINVAL, "a bind needs a window and a region");
      }
      send.operation = Operation::bind_window;
      break;
    case IBV_WR_LOCAL_INV: send.operation = Operation::invalidate_window; break;
    default: unsupported("a work request's opcode", qp.core->trace_id());
  }
  if (qp.qp_base.qp_type == IBV_QPT_UD && (is_local || request.wr.ud.ah == nullptr))
    throw_error(EINVAL, "a UD request must be a Send, with an address handle");
  return send;
}

// Any other operation fails in its turn, and its fields hold no address handle.
core::Destination destination_of(const ibv_send_wr& request) {
  if (request.opcode != IBV_WR_SEND && request.opcode != IBV_WR_SEND_WITH_IMM) return {};
  const auto& ud = request.wr.ud;
  return {self(ud.ah).route, ud.remote_qpn & core::Device::kHighestNumber, ud.remote_qkey};
}

void post(Qp& qp, const ibv_send_wr& request, const SendRequest& send) {
  if (qp.qp_base.qp_type == IBV_QPT_UD) {
    qp.core->post(send, destination_of(request));
    trace::datagram(qp.qp_base);
  } else if (send.operation == Operation::bind_window) {
    bind_window(qp, send, request.bind_mw.mw, request.bind_mw.rkey, request.bind_mw.bind_info);
  } else if (send.operation == Operation::invalidate_window) {
    invalidate_window(qp, send, request.invalidate_rkey);
  } else {
    qp.core->post(send);
  }
}

[[gnu::flatten]] int post_send(ibv_qp* handle, ibv_send_wr* list, ibv_send_wr** bad) {
  Qp& qp = self(handle);
  const int error = post_list("ibv_post_send", list, bad, [&](const ibv_send_wr& request) {
    const SendRequest send = translate(qp, request);
    const bool is_plain = qp.qp_base.qp_type != IBV_QPT_UD && !core::is_local(send.operation);
    if (is_plain && request.next == nullptr) return qp.core->post_and_transmit(send);
    post(qp, request, send);
    if (request.next == nullptr) qp.core->transmit();
  });
  if (error == 0) return 0;
  // Those before the one that was refused still go out.
  error_of([&] { qp.core->transmit(); });
  return errno = error;
}

[[gnu::flatten]] int post_recv(ibv_qp* qp, ibv_recv_wr* list, ibv_recv_wr** bad) {
  return post_receives("ibv_post_recv", *self(qp).core, list, bad);
}

// The verb for type 1 windows, whose key is the library's to change.
int bind_mw(ibv_qp* qp, ibv_mw* mw, ibv_mw_bind* bind) {
  ibv_send_wr request{
      .wr_id = bind->wr_id, .opcode = IBV_WR_BIND_MW, .send_flags = bind->send_flags};
  request.bind_mw = {.mw = mw, .rkey = ibv_inc_rkey(mw->rkey), .bind_info = bind->bind_info};
  return post_send(qp, &request, nullptr);
}

}  // namespace

void check(Qp& qp, const ibv_send_wr& request) { qp.core->check(translate(qp, request)); }

void post(Qp& qp, const ibv_send_wr& request) { post(qp, request, translate(qp, request)); }

void add_posting_operations(verbs_context& context) {
  context.context.ops.post_send = post_send;
  context.context.ops.post_recv = post_recv;
  context.context.ops.bind_mw = bind_mw;
}

}  // namespace iwarp::dropin
