#include "transport/connect/outages.hpp"

#include "trace/cm_events.hpp"
#include "trace/rdma_events.hpp"

namespace iwarp::connect {

std::shared_ptr<Outages> Outages::start(std::shared_ptr<faults::Plan> plan, Observer observer,
                                        std::vector<const faults::Fault*> timed) {
  auto outages = std::make_shared<Outages>(std::move(plan), std::move(observer), std::move(timed));
  const std::scoped_lock lock{outages->mutex_};
  outages->registration_.start(outages);
  const progress::Waker waker = outages->registration_.waker();
  outages->plan_->outage().when_asked([waker] { waker.wake(); });
  waker.wake();
  return outages;
}

Outages::Outages(std::shared_ptr<faults::Plan> plan, Observer observer,
                 std::vector<const faults::Fault*> timed)
    : plan_{std::move(plan)}, observer_{std::move(observer)}, timed_{std::move(timed)} {
  sort_timed();
}

void Outages::sort_timed() {
  std::ranges::sort(timed_, std::greater{}, [this](const auto* fault) { return time_of(*fault); });
}

void Outages::add(const faults::Fault& timed) {
  {
    const std::scoped_lock lock{mutex_};
    timed_.push_back(&timed);
    sort_timed();
  }
  service(false);
}

void Outages::stop() {
  const std::scoped_lock lock{mutex_};
  registration_.stop();
}

cm::Time Outages::time_of(const faults::Fault& timed) const {
  if (timed.is_for_now()) return timed.added_at;
  return (timed.added_at != cm::Time{} ? timed.added_at : started_) +
         std::get<faults::AfterTime>(timed.trigger).time;
}

void Outages::service(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  const cm::Time now = progress::now();
  if (ends_at_ && *ends_at_ <= now) end();
  for (const faults::Fault* fault : plan_->outage().take_asked_for()) begin(*fault, now);
  for (; !timed_.empty() && time_of(*timed_.back()) <= now; timed_.pop_back()) {
    begin(*timed_.back(), now);
  }
  registration_.set_deadline(timed_.empty() ? ends_at_
                                            : cm::earliest(ends_at_, time_of(*timed_.back())));
}

// One at a time: a fault that comes during an outage adds nothing to it.
void Outages::begin(const faults::Fault& fault, cm::Time now) {
  if (plan_->outage().cause() != nullptr) return;
  trace::fault({}, fault.spec.c_str(), name_of(fault.action));
  trace::async_event({}, 0, event_of(fault, true).value());
  plan_->outage().begin(fault);
  if (observer_) observer_(fault, true);
  plan_->outage().fail_connections();
  if (fault.duration) ends_at_ = now + *fault.duration;
  progress::wake_all();
}

void Outages::end() {
  const faults::Fault& fault = *plan_->outage().cause();
  ends_at_.reset();
  plan_->outage().end();
  if (const auto event = event_of(fault, false)) trace::async_event({}, 0, *event);
  if (observer_) observer_(fault, false);
}

std::optional<ibv_event_type> event_of(const faults::Fault& outage, bool begins) {
  if (outage.action == faults::Action::port_down) {
    return begins ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE;
  }
  return begins ? std::optional{IBV_EVENT_DEVICE_FATAL} : std::nullopt;
}

}  // namespace iwarp::connect
