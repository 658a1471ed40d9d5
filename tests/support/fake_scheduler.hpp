// A clock that moves only when it is told to, for one thread.
#pragma once

#include <map>

#include "transport/progress/scheduler.hpp"

namespace iwarp::test {

class FakeScheduler final : public progress::Scheduler {
 public:
  progress::Time now() const override { return now_; }
  void call_at(progress::Time time, std::function<void()> action) override {
    actions_.emplace(time, std::move(action));
  }

  // False if nothing was due.
  bool run_due() {
    bool has_run = false;
    while (!actions_.empty() && actions_.begin()->first <= now_) {
      actions_.extract(actions_.begin()).mapped()();
      has_run = true;
    }
    return has_run;
  }
  void advance(progress::Duration by) { now_ += by; }
  void forget_actions() { actions_.clear(); }

 private:
  progress::Time now_{};
  std::multimap<progress::Time, std::function<void()>> actions_;
};

}  // namespace iwarp::test
