// Shared receive queues.

#include "trace/rdma_events.hpp"
#include "transport/dropin/verbs/posting.hpp"

namespace iwarp::dropin {
namespace {

ibv_srq* make_srq(ibv_pd* pd, void* srq_context, const ibv_srq_attr& attributes) {
  fail_if_due(Verb::create_srq);
  if (attributes.max_wr == 0) throw_error(EINVAL, "a shared receive queue needs a depth");
  auto srq = std::make_unique<Srq>(pd->context);
  srq->srq_context = srq_context;
  srq->pd = pd;
  srq->attributes = {.max_wr = attributes.max_wr, .max_sge = std::max(attributes.max_sge, 1U)};
  srq->core = std::make_shared<core::ReceiveQueue>(
      self(pd).core, srq->attributes.max_wr, srq->attributes.max_sge, [srq = srq.get()] {
        trace::async_event({}, 0, IBV_EVENT_SRQ_LIMIT_REACHED);
        srq->events.raise({.element = {.srq = srq}, .event_type = IBV_EVENT_SRQ_LIMIT_REACHED});
      });
  srq->pd_use = self(pd).users.add();
  return srq.release();
}

ibv_srq* create_srq_ex(ibv_context* /*context*/, ibv_srq_init_attr_ex* wanted) {
  return null_on_error("ibv_create_srq_ex", [&] {
    if ((wanted->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) != 0 && wanted->srq_type != IBV_SRQT_BASIC) {
      unsupported("XRC and tag-matching receive queues");
    }
    if ((wanted->comp_mask & IBV_SRQ_INIT_ATTR_PD) == 0)
      throw_error(EINVAL, "no protection domain");
    return make_srq(wanted->pd, wanted->srq_context, wanted->attr);
  });
}

}  // namespace

void add_shared_receive_operations(verbs_context& context) {
  context.create_srq_ex = create_srq_ex;
  context.context.ops.post_srq_recv = [](ibv_srq* srq, ibv_recv_wr* list, ibv_recv_wr** bad) {
    return post_receives("ibv_post_srq_recv", *self(srq).core, list, bad);
  };
}

IWARP_EXPORT ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* wanted) {
  return null_on_error(__func__, [&] { return make_srq(pd, wanted->srq_context, wanted->attr); });
}

IWARP_EXPORT int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* attributes, int mask) {
  return error_of(__func__, [&] {
    const auto if_given = [mask](int bit, std::uint32_t value) {
      return (mask & bit) != 0 ? std::optional{value} : std::nullopt;
    };
    self(srq).core->modify(if_given(IBV_SRQ_MAX_WR, attributes->max_wr),
                           if_given(IBV_SRQ_LIMIT, attributes->srq_limit));
  });
}

IWARP_EXPORT int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* attributes) {
  *attributes = self(srq).attributes;
  attributes->max_wr = self(srq).core->depth();
  attributes->srq_limit = self(srq).core->limit();
  return 0;
}

IWARP_EXPORT int ibv_destroy_srq(ibv_srq* srq) {
  return error_of([&] {
    self(srq).users.require_none("a queue pair still uses the shared receive queue");
    if (self(srq).resource.is_inherited()) return self(srq).pd_use.reset();
    self(srq).events.retire("ibv_destroy_srq");
    delete &self(srq);
  });
}

}  // namespace iwarp::dropin
