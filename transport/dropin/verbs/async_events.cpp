#include "transport/dropin/verbs/async_events.hpp"

#include "trace/async_source.hpp"
#include "trace/call_events.hpp"
#include "trace/format.hpp"
#include "trace/record_safely.hpp"
#include "transport/dropin/verbs/objects.hpp"
#include "transport/dropin/waits.hpp"

namespace iwarp::dropin {
namespace {

EventSource* source_of(const ibv_async_event& event) {
  switch (event.event_type) {
    case IBV_EVENT_CQ_ERR: return &self(event.element.cq).events;
    case IBV_EVENT_SRQ_LIMIT_REACHED: return &self(event.element.srq).events;
    case IBV_EVENT_COMM_EST:
    case IBV_EVENT_SQ_DRAINED:
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED: return &self(event.element.qp).events;
    default: return nullptr;
  }
}

}  // namespace

void Acknowledgements::wait_for_all(const char* call) {
  if (owed_ <= 0) return;
  trace::Wait traced{call};
  const Blocked blocked{call, Blocked::For::verbs_acknowledgement};
  for (std::int32_t owed = owed_; owed > 0; owed = owed_) owed_.wait(owed);
  traced.ends_with(0);
}

// The object may be gone as soon as the count has changed. Notifying uses its address alone.
void Acknowledgements::acknowledged(unsigned count) {
  owed_ -= static_cast<std::int32_t>(count);
  owed_.notify_all();
}

void AsyncEvents::push(const ibv_async_event& event, EventSource* source) {
  const std::scoped_lock lock{mutex_};
  events_.try_emplace(events_.end(), ++pushed_, event, source);
  if (source != nullptr) source->queued_.push_back(pushed_);
  raise();
}

std::optional<ibv_async_event> AsyncEvents::pop() {
  const std::scoped_lock lock{mutex_};
  if (events_.empty()) return std::nullopt;
  const auto [event, source] = events_.extract(events_.begin()).mapped();
  if (events_.empty()) lower();
  if (source != nullptr) {
    source->queued_.erase(source->queued_.begin());
    source->acknowledgements.delivered();
  }
  return event;
}

void AsyncEvents::withdraw(EventSource& source) {
  const std::scoped_lock lock{mutex_};
  if (source.queued_.empty()) return;
  for (const std::uint64_t serial : std::exchange(source.queued_, {})) events_.erase(serial);
  if (events_.empty()) lower();
}

EventSource::EventSource(ibv_context* context) : queue_{self(context).async_events} {}

void EventSource::retire(const char* call) {
  queue_->withdraw(*this);
  acknowledgements.wait_for_all(call);
}

IWARP_EXPORT int ibv_get_async_event(ibv_context* context, ibv_async_event* out) {
  const auto queue = self(context).async_events;  // the context may be closed during the wait
  const auto taken = queue->next(__func__, [&] { return queue->pop(); });
  if (!taken) return -1;
  *out = *taken;
  return 0;
}

IWARP_EXPORT void ibv_ack_async_event(ibv_async_event* event) {
  trace::record_safely([event] {
    ibv_qp* qp = trace::queue_pair_in(*event);
    trace::ack(qp != nullptr ? self(qp).core->trace_id() : trace::TraceId{},
               trace::parse_async_event(event->event_type));
  });
  if (EventSource* source = source_of(*event)) source->acknowledgements.acknowledged(1);
}

}  // namespace iwarp::dropin
