#include "transport/rds/progress.hpp"

#include <array>

namespace iwarp::rds {
namespace {

// The node's thread has other work too.
constexpr int kBatchesPerTurn = 16;

}  // namespace

bool Progress::wait(Time deadline, const Condition& is_ready) {
  Waiter self{is_ready};
  waiters_.push_back(&self);
  do {
    lacks_leader() ? lead(self, deadline) : follow(self, deadline);
  } while (!is_ready() && Clock::now() < deadline);
  std::erase(waiters_, &self);
  if (lacks_leader() && !waiters_.empty()) wake(*waiters_.front());
  return is_ready();
}

void Progress::follow(Waiter& self, Time deadline) {
  std::condition_variable_any signal;
  self.behind_leader = &signal;
  signal.wait_until(mutex_, deadline);
  self.behind_leader = nullptr;
}

void Progress::lead(Waiter& self, Time deadline) {
  leader_ = &self;
  if (!spin(self, deadline)) sleep_on_device(self, deadline);
  leader_ = nullptr;
  hand_over();
}

bool Progress::spin(const Waiter& self, Time deadline) {
  if (!spin_policy_.is_due()) {
    work_.reap();
    return self.is_ready();
  }
  const Time end = std::min(deadline, deadline_after(spin_));
  bool had_work = false;
  do {
    had_work |= work_.reap();
    mutex_.give_way();
  } while (!self.is_ready() && Clock::now() < end);
  had_work || self.is_ready() ? spin_policy_.paid_off() : spin_policy_.was_in_vain();
  return self.is_ready();
}

// Returns after one sleep. If that was not enough, more is likely to follow at once.
void Progress::sleep_on_device(Waiter& self, Time deadline) {
  work_.arm();
  if (work_.reap() || self.is_ready() || descriptors_ != 0) return;
  std::array watched{pollfd{work_.fd, POLLIN}, pollfd{leader_doorbell_.fd(), POLLIN}};
  self.sleeps_on_device = true;
  mutex_.unlock();
  poll_until(watched, deadline);
  mutex_.lock();
  self.sleeps_on_device = false;
  if (watched[1].revents != 0) leader_doorbell_.silence();
  work_.reap();
}

void Progress::lend_a_hand() {
  if (lacks_leader()) {
    work_.reap();
    hand_over();
  }
  mutex_.give_way();
}

// We may never come back, so the node's thread must be there to notice.
void Progress::hand_over() {
  was_here_.store(true, std::memory_order_relaxed);
  if (!std::exchange(thread_ticks_, true)) thread_doorbell_.ring();
}

void Progress::wake(Waiter& waiter) const {
  if (waiter.behind_leader != nullptr) waiter.behind_leader->notify_one();
  if (std::exchange(waiter.sleeps_on_device, false)) leader_doorbell_.ring();
}

void Progress::wake_the_ready() {
  for (Waiter* waiter : waiters_) {
    const bool is_asleep = waiter->behind_leader != nullptr || waiter->sleeps_on_device;
    if (is_asleep && waiter->is_ready()) wake(*waiter);
  }
}

void Progress::count_descriptors(int change) {
  descriptors_ += change;
  if (leader_ != nullptr) wake(*leader_);
  thread_doorbell_.ring();
}

Progress::NextStep Progress::thread_turn() {
  const bool is_leader_awake = leader_ != nullptr && !leader_->sleeps_on_device;
  thread_ticks_ = (application_was_here() && descriptors_ == 0) || is_leader_awake;
  if (thread_ticks_) return NextStep::tick;
  return leader_ != nullptr ? NextStep::stand_by : reap_regardless();
}

Progress::NextStep Progress::reap_regardless() const {
  for (int batch = 0; batch < kBatchesPerTurn; ++batch) {
    if (work_.reap()) continue;
    work_.arm();
    if (!work_.reap()) return NextStep::watch;
  }
  return NextStep::reap_on;
}

}  // namespace iwarp::rds
