#include "transport/dropin/cm/id_events.hpp"

namespace iwarp::dropin {

void IdEvents::migrate(std::shared_ptr<CmEvents> queue) {
  const std::scoped_lock lock{mutex_};
  for (const CmEvent& waiting :
       queue_->extract([this](const CmEvent& event) { return event.handle == handle_; })) {
    queue->push(waiting);
  }
  queue_ = std::move(queue);
}

void IdEvents::report(CmEvent event) {
  event.handle = handle_;
  const std::scoped_lock lock{mutex_};
  if (!has_stopped_) queue_->push(event);
}

void IdEvents::report_at(progress::Time time, std::uint32_t type) {
  const std::scoped_lock lock{mutex_};
  if (has_stopped_) return;
  due_ = time;
  due_type_ = type;
  timer_.start(shared_from_this());
  timer_.set_deadline(time);
}

void IdEvents::service(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  if (!timer_.waker() || progress::now() < due_) return;
  timer_.stop();
  queue_->push({handle_, due_type_});
}

void IdEvents::close_at_exit(bool /*is_final*/) {
  const std::scoped_lock lock{mutex_};
  timer_.stop();
}

void IdEvents::stop() {
  const std::scoped_lock lock{mutex_};
  has_stopped_ = true;
  timer_.stop();
}

}  // namespace iwarp::dropin
