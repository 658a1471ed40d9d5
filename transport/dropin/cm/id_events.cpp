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

void IdEvents::report_at(const std::shared_ptr<IdEvents>& events, progress::Time time,
                         std::uint32_t type) {
  const std::scoped_lock lock{events->mutex_};
  if (events->has_stopped_) return;
  events->alarm_.set(time, [weak = std::weak_ptr{events}, type] {
    if (const auto self = weak.lock()) self->report({.type = type});
  });
}

void IdEvents::stop() {
  const std::scoped_lock lock{mutex_};
  has_stopped_ = true;
  alarm_.cancel();
}

}  // namespace iwarp::dropin
