// The one slot of an engine whose work may wait for the program's next post. One is enough for a
// program that answers each message in turn.
#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "transport/system/mutex.hpp"

namespace iwarp::progress {

struct Slot;

class Deferral {
 public:
  // False if another is deferred, or unless `is_timed`, which is asked under the lock.
  template <typename IsTimed>
  bool start(Slot& slot, IsTimed is_timed) {
    const std::scoped_lock lock{mutex_};
    if (slot_ != nullptr || !is_timed()) return false;
    slot_.store(&slot, std::memory_order_release);
    count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    return true;
  }

  void cancel(const Slot& slot) {
    if (slot_ != &slot) return;
    const std::scoped_lock lock{mutex_};
    if (slot_ == &slot) slot_.store(nullptr, std::memory_order_release);
  }

  Slot* take() {
    const std::scoped_lock lock{mutex_};
    return slot_.exchange(nullptr);
  }

  // Takes no lock.
  Slot* peek() const { return slot_; }

  // These two are for the engine's thread. The first misses no start() that found it timed.
  bool is_pending() {
    const std::scoped_lock lock{mutex_};
    return slot_ != nullptr;
  }
  bool has_restarted() {
    const unsigned count = count_.load(std::memory_order_relaxed);
    return std::exchange(count_seen_, count) != count;
  }

 private:
  Mutex mutex_;  // taken last
  std::atomic<Slot*> slot_{nullptr};
  std::atomic<unsigned> count_{0};
  unsigned count_seen_ = 0;
};

}  // namespace iwarp::progress
