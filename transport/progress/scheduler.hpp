// Time and timers, for the layers that tests run on a clock of their own.
#pragma once

#include <functional>
#include <memory>

#include "transport/progress/clock.hpp"

namespace iwarp::progress {

// Safe under any lock.
class Scheduler {
 public:
  virtual Time now() const = 0;
  // Calls `action` once, with no lock held, unless the process exits first.
  virtual void call_at(Time time, std::function<void()> action) = 0;

 protected:
  ~Scheduler() = default;
};

// The system's clock, and the first engine's thread.
Scheduler& engine_scheduler();

// As that one's call_at(), but it can be cancelled. An action that has begun is not waited for.
class Alarm {
 public:
  void set(Time time, std::function<void()> action);
  void cancel();

 private:
  struct Handler;
  std::weak_ptr<Handler> handler_;
};

}  // namespace iwarp::progress
