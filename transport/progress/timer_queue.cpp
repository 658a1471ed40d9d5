#include "transport/progress/timer_queue.hpp"

#include <sys/timerfd.h>

#include "transport/progress/slot.hpp"
#include "transport/system/descriptor_room.hpp"

namespace iwarp::progress {

TimerQueue::TimerQueue()
    : timer_{lasting_descriptor(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")} {
}

void TimerQueue::move(Slot& slot, std::optional<Time> from, std::optional<Time> to) {
  if (from) {
    if (auto node = deadlines_.extract({*from, &slot})) slot.spare_deadline = std::move(node);
  }
  if (to && slot.spare_deadline) {
    slot.spare_deadline.value() = {*to, &slot};
    deadlines_.insert(std::exchange(slot.spare_deadline, {}));
  } else if (to) {
    deadlines_.emplace(*to, &slot);
  }
  arm();
}

Slot* TimerQueue::take_due(Time now) {
  if (deadlines_.empty() || deadlines_.begin()->first > now) {
    fires_.reset();
    arm();
    return nullptr;
  }
  Slot* slot = deadlines_.begin()->second;
  slot->spare_deadline = deadlines_.extract(deadlines_.begin());
  return slot;
}

// A timer that is set too early stays so: firing once in vain is cheaper than moving it often.
void TimerQueue::arm() {
  if (deadlines_.empty() || (fires_ && *fires_ <= deadlines_.begin()->first)) return;
  fires_ = deadlines_.begin()->first;
  const std::chrono::nanoseconds when = fires_->time_since_epoch();
  const itimerspec setting{
      .it_value = {when.count() / std::nano::den, when.count() % std::nano::den}};
  ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace iwarp::progress
