// Guards a listener's or a connection's events, and lets threads and event loops wait for them.
// Its lock is taken after those of the connect layer.
#pragma once

#include <condition_variable>
#include <mutex>

#include "transport/api/ready_descriptor.hpp"
#include "transport/progress/adaptive_spin.hpp"
#include "transport/progress/progress.hpp"

namespace iwarp::api {

class Monitor {
 public:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] Lock lock() { return Lock{mutex_}; }

  // Returns, with the lock held, once `condition` holds or the time has run out.
  template <typename Condition>
  [[nodiscard]] Lock wait(std::chrono::milliseconds timeout, Condition condition) {
    Lock lock{mutex_};
    if (timeout <= timeout.zero() || condition()) return lock;
    lock.unlock();
    const progress::Time deadline = progress::deadline_after(timeout);
    progress::catch_up(progress::kAllEngines);
    const bool holds = spin_.is_due() && spin_.until([&] {
      progress::poll(progress::kAllEngines, true);
      lock.lock();
      if (condition()) return true;
      lock.unlock();
      progress::share_core();
      return false;
    });
    if (holds) return lock;
    progress::stop_spinning();
    lock.lock();
    changed_.wait_until(lock, deadline, condition);
    return lock;
  }

  // After a change, with the lock held.
  void notify(bool has_event) {
    descriptor_.set(has_event);
    changed_.notify_all();
  }

  ReadyDescriptor& descriptor() { return descriptor_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  progress::AdaptiveSpin spin_{std::chrono::microseconds{500}};
  ReadyDescriptor descriptor_;
};

}  // namespace iwarp::api
