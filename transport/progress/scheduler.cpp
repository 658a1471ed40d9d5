#include "transport/progress/scheduler.hpp"

#include <mutex>
#include <utility>

#include "transport/progress/progress.hpp"

namespace iwarp::progress {

struct Alarm::Handler final : EventHandler {
  void service(bool /*hung_up*/) override {
    if (now() >= time && stop()) action();
  }
  void close_at_exit(bool /*is_final*/) override { stop(); }
  // True the first time.
  bool stop() {
    const std::scoped_lock lock{mutex};
    const bool was_set = static_cast<bool>(registration.waker());
    registration.stop();
    return was_set;
  }

  Time time;
  std::function<void()> action;
  std::mutex mutex;
  Registration registration;
};

void Alarm::set(Time time, std::function<void()> action) {
  cancel();
  const auto handler = std::make_shared<Handler>();
  handler->time = time;
  handler->action = std::move(action);
  const std::scoped_lock lock{handler->mutex};
  handler->registration.start(handler);
  handler->registration.set_deadline(time);
  handler_ = handler;
}

void Alarm::cancel() {
  if (const auto handler = std::exchange(handler_, {}).lock()) handler->stop();
}

namespace {

struct EngineScheduler final : Scheduler {
  Time now() const override { return progress::now(); }
  void call_at(Time time, std::function<void()> action) override {
    Alarm{}.set(time, std::move(action));
  }
};

}  // namespace

Scheduler& engine_scheduler() {
  static constinit EngineScheduler stateless;
  return stateless;
}

}  // namespace iwarp::progress
