// Slots are reused but never freed, so an event or a waker may point at one without a lock that
// connections would share. A late one only services the next handler in vain.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "transport/progress/progress.hpp"
#include "transport/progress/timer_queue.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::progress {

class Engine;

struct Slot {
  explicit Slot(Engine& owner) : engine{owner} {}

  void service(bool hung_up) {
    std::unique_lock lock{mutex};
    const std::shared_ptr<EventHandler> current = event_handler;
    lock.unlock();
    if (current) current->service(hung_up);
  }

  Engine& engine;
  Mutex mutex;  // held just to copy or change `event_handler`
  std::shared_ptr<EventHandler> event_handler;
  std::atomic<int> fd{-1};
  TimerQueue::SpareNode spare_deadline;  // under the engine's lock
};

}  // namespace iwarp::progress
