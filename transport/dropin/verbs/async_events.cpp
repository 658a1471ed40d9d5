// Asynchronous events: what befalls a queue outside any one request.

#include "trace/async_source.hpp"
#include "trace/format.hpp"
#include "trace/unnoticed.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {
namespace {

EventSource* source_of(const ibv_async_event& event) {
  switch (event.event_type) {
    case IBV_EVENT_CQ_ERR: return &self(event.element.cq).events;
    case IBV_EVENT_SRQ_LIMIT_REACHED: return &self(event.element.srq).events;
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED: return &self(event.element.qp).events;
    default: return nullptr;
  }
}

}  // namespace

EventSource::EventSource(ibv_context* context) : queue_{self(context).async_events} {}

void EventSource::retire(const char* call) {
  queue_->extract(
      [this](const AsyncEvent& queued) { return queued.acknowledgements == &acknowledgements; });
  acknowledgements.wait_for_all(call);
}

IWARP_EXPORT int ibv_get_async_event(ibv_context* context, ibv_async_event* out) {
  const auto queue = self(context).async_events;  // the context may be closed during the wait
  const auto taken = queue->next(__func__, [](const AsyncEvent& event) {
    if (event.acknowledgements != nullptr) event.acknowledgements->delivered();
  });
  if (!taken) return -1;
  *out = taken->event;
  return 0;
}

IWARP_EXPORT void ibv_ack_async_event(ibv_async_event* event) {
  trace::unnoticed([event] {
    ibv_qp* qp = trace::queue_pair_in(*event);
    trace::ack(qp != nullptr ? self(qp).core->subject() : trace::Subject{},
               trace::parse_async_event(event->event_type));
  });
  if (EventSource* source = source_of(*event)) source->acknowledgements.acknowledged(1);
}

}  // namespace iwarp::dropin
