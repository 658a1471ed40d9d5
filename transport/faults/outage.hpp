// Whether a fault has taken the device's port down, or the device away. Any thread may call it.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "transport/faults/fault.hpp"

namespace iwarp::faults {

class Outage {
 public:
  // Null while all is well.
  const Fault* cause() const { return is_over_ ? nullptr : latest(); }
  // For a connection that must not outlive an outage, however short: how many there have been, and
  // the cause of the last.
  unsigned count() const { return count_; }
  const Fault* latest() const { return latest_; }

  // Safe under any lock: the outage begins in another thread.
  void ask_for(const Fault& fault) {
    const std::scoped_lock lock{mutex_};
    asked_for_.push_back(&fault);
    if (on_asked_) on_asked_();
  }

  // The rest is for whoever runs the outages.
  void when_asked(std::function<void()> wake) {
    const std::scoped_lock lock{mutex_};
    on_asked_ = std::move(wake);
  }
  std::vector<const Fault*> take_asked_for() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(asked_for_, {});
  }
  void begin(const Fault& fault) {
    latest_ = &fault;
    is_over_ = false;
  }
  void fail_connections() { ++count_; }
  void end() { is_over_ = true; }

 private:
  std::atomic<const Fault*> latest_{nullptr};
  std::atomic<bool> is_over_{true};
  std::atomic<unsigned> count_{0};

  std::mutex mutex_;
  std::vector<const Fault*> asked_for_;
  std::function<void()> on_asked_;
};

}  // namespace iwarp::faults
