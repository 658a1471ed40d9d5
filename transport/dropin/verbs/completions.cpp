// Completion queues, in the plain and the extended interface, and completion channels.

#include "trace/call_events.hpp"
#include "trace/rdma_events.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {
namespace {

void fill(ibv_wc& wc, const core::WorkCompletion& completion) {
  wc = {};
  wc.wr_id = completion.id;
  wc.status = core::to_verbs(completion.status);
  wc.opcode = core::to_verbs(completion.operation);
  wc.byte_len = completion.length;
  wc.qp_num = completion.queue_pair;
  wc.src_qp = completion.source;
  wc.sl = static_cast<std::uint8_t>(completion.packet_type);
  if (completion.immediate) {
    wc.wc_flags = IBV_WC_WITH_IMM;
    wc.imm_data = htobe32(*completion.immediate);
  } else if (completion.invalidated != Stag{}) {
    wc.wc_flags = IBV_WC_WITH_INV;
    wc.invalidated_rkey = static_cast<std::uint32_t>(completion.invalidated);
  }
  if (completion.source != 0) wc.wc_flags |= IBV_WC_GRH;
}

[[gnu::flatten]] int poll_cq(ibv_cq* cq, int wanted, ibv_wc* out) {
  std::size_t count = 0;
  const int error = error_of<DataPathCancellationOff>(nullptr, [&] {
    count = self(cq).core->poll(std::max(wanted, 0), [&](const core::WorkCompletion& completion) {
      fill(*out++, completion);
    });
  });
  return error != 0 ? -error : static_cast<int>(count);
}

int req_notify_cq(ibv_cq* cq, int solicited_only) {
  return error_of([&] {
    self(cq).core->arm(solicited_only != 0);
    // The program may sleep on the channel's descriptor next, where nothing tells us.
    if (Readiness::expects_to_spin()) {
      progress::catch_up(progress::kAllEngines);
    } else {
      progress::stop_spinning();
    }
  });
}

int next_poll(ibv_cq_ex* handle) {
  Cq& cq = self(handle);
  const int count = poll_cq(ibv_cq_ex_to_cq(handle), 1, &cq.current);
  if (count <= 0) return count == 0 ? ENOENT : -count;
  cq.wr_id = cq.current.wr_id;
  cq.status = cq.current.status;
  return 0;
}

int start_poll(ibv_cq_ex* cq, ibv_poll_cq_attr* attributes) {
  if (attributes != nullptr && attributes->comp_mask != 0) return EINVAL;
  self(cq).polling.lock();
  const int error = next_poll(cq);
  if (error != 0) self(cq).polling.unlock();
  return error;
}

template <typename Result, auto field>
Result read_field(ibv_cq_ex* cq) {
  return self(cq).current.*field;
}

void add_extended_polling(ibv_cq_ex& cq) {
  cq.start_poll = start_poll;
  cq.next_poll = next_poll;
  cq.end_poll = [](ibv_cq_ex* handle) { self(handle).polling.unlock(); };
  cq.read_opcode = read_field<ibv_wc_opcode, &ibv_wc::opcode>;
  cq.read_vendor_err = read_field<std::uint32_t, &ibv_wc::vendor_err>;
  cq.read_byte_len = read_field<std::uint32_t, &ibv_wc::byte_len>;
  cq.read_imm_data = [](ibv_cq_ex* handle) { return self(handle).current.imm_data; };
  cq.read_qp_num = read_field<std::uint32_t, &ibv_wc::qp_num>;
  cq.read_src_qp = read_field<std::uint32_t, &ibv_wc::src_qp>;
  cq.read_wc_flags = read_field<unsigned, &ibv_wc::wc_flags>;
  cq.read_slid = read_field<std::uint32_t, &ibv_wc::slid>;
  cq.read_sl = read_field<std::uint8_t, &ibv_wc::sl>;
  cq.read_dlid_path_bits = read_field<std::uint8_t, &ibv_wc::dlid_path_bits>;
}

Cq* make_cq(ibv_context* context, std::int64_t depth, void* cq_context, ibv_comp_channel* channel,
            std::int64_t vector) {
  fail_if_due(Verb::create_cq);
  if (vector < 0 || vector >= context->num_comp_vectors)
    throw_error(EINVAL, "no such completion vector");
  auto cq = std::make_unique<Cq>(context);
  core::CompletionQueue::Callbacks callbacks{.overflowed = [cq = cq.get()] {
    trace::async_event({}, 0, IBV_EVENT_CQ_ERR);
    cq->events.raise({.element = {.cq = ibv_cq_ex_to_cq(cq)}, .event_type = IBV_EVENT_CQ_ERR});
  }};
  if (channel != nullptr) {
    callbacks.notified = [cq = cq.get(), events = self(channel).events] { events->push(cq); };
    cq->channel_use = self(channel).users.add();
  }
  cq->core = std::make_shared<core::CompletionQueue>(depth, std::move(callbacks));
  cq->channel = channel;
  cq->cq_context = cq_context;
  cq->cqe = static_cast<int>(depth);
  add_extended_polling(*cq);
  return cq.release();
}

ibv_cq_ex* create_cq_ex(ibv_context* context, ibv_cq_init_attr_ex* wanted) {
  return null_on_error("ibv_create_cq_ex", [&]() -> ibv_cq_ex* {
    if ((wanted->wc_flags & ~std::uint64_t{IBV_WC_STANDARD_FLAGS}) != 0)
      unsupported("timestamps and tags in completions");
    if ((wanted->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS) != 0) unsupported("parent domains");
    if (wanted->comp_mask != 0 && (wanted->flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED) != 0) {
      unsupported("ignoring the overflow of a completion queue");
    }
    return make_cq(context, wanted->cqe, wanted->cq_context, wanted->channel, wanted->comp_vector);
  });
}

}  // namespace

void add_completion_operations(verbs_context& context) {
  context.context.ops.poll_cq = poll_cq;
  context.context.ops.req_notify_cq = req_notify_cq;
  context.create_cq_ex = create_cq_ex;
}

IWARP_EXPORT ibv_cq* ibv_create_cq(ibv_context* context, int depth, void* cq_context,
                                   ibv_comp_channel* channel, int vector) {
  return null_on_error(__func__, [&] {
    return ibv_cq_ex_to_cq(make_cq(context, depth, cq_context, channel, vector));
  });
}

IWARP_EXPORT int ibv_resize_cq(ibv_cq* cq, int depth) {
  return error_of(__func__, [&] {
    self(cq).core->resize(depth);
    self(cq).cqe = depth;
  });
}

IWARP_EXPORT int ibv_destroy_cq(ibv_cq* handle) {
  return error_of([&] {
    Cq& cq = self(handle);
    cq.users.require_none("a queue pair still uses the completion queue");
    if (cq.resource.is_inherited()) return cq.channel_use.reset();
    if (cq.channel != nullptr)
      self(cq.channel).events->extract([&](const Cq* queued) { return queued == &cq; });
    cq.events.retire("ibv_destroy_cq");
    delete &cq;
  });
}

IWARP_EXPORT ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  return null_on_error(__func__, [&]() -> ibv_comp_channel* {
    fail_if_due(Verb::create_comp_channel);
    auto channel = std::make_unique<CompletionChannel>();
    channel->context = context;
    channel->fd = channel->events->fd();
    return channel.release();
  });
}

IWARP_EXPORT int ibv_destroy_comp_channel(ibv_comp_channel* channel) {
  return error_of([&] {
    self(channel).users.require_none("a completion queue still uses the channel");
    self(channel).events->release_descriptor();
    delete &self(channel);
  });
}

IWARP_EXPORT int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  const auto events = self(channel).events;  // the channel may be destroyed during the wait
  const auto taken = events->next(__func__, [&] {
    return events->pop([](Cq* notified) { notified->events.acknowledgements.delivered(); });
  });
  if (!taken) return -1;
  *cq = ibv_cq_ex_to_cq(*taken);
  *cq_context = (*taken)->cq_context;
  return 0;
}

IWARP_EXPORT void ibv_ack_cq_events(ibv_cq* cq, unsigned count) {
  trace::completion_ack(count);
  self(cq).events.acknowledgements.acknowledged(count);
}

}  // namespace iwarp::dropin
