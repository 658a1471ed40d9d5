#include "transport/progress/scheduler.hpp"

#include <mutex>

#include "transport/progress/progress.hpp"

namespace iwarp::progress {
namespace {

struct Alarm final : EventHandler {
  void service(bool /*hung_up*/) override {
    if (now() >= time && stop()) action();
  }
  void close_at_exit(bool /*is_final*/) override { stop(); }
  // True the first time.
  bool stop() {
    const std::scoped_lock lock{mutex};
    const bool was_set = static_cast<bool>(watch.waker());
    watch.stop();
    return was_set;
  }

  Time time;
  std::function<void()> action;
  std::mutex mutex;
  Registration watch;
};

struct EngineScheduler final : Scheduler {
  Time now() const override { return progress::now(); }

  void call_at(Time time, std::function<void()> action) override {
    const auto alarm = std::make_shared<Alarm>();
    alarm->time = time;
    alarm->action = std::move(action);
    const std::scoped_lock lock{alarm->mutex};
    alarm->watch.start(alarm);
    alarm->watch.set_deadline(time);
  }
};

}  // namespace

Scheduler& engine_scheduler() {
  static constinit EngineScheduler stateless;
  return stateless;
}

}  // namespace iwarp::progress
