// Who reaps a node's completions, and how threads wait.
//
// Waking a thread costs as much as a message does. So an application thread that has to wait reaps
// by itself: it spins for a moment, then sleeps on the device. Further ones wait behind this
// leader. The node's thread parks meanwhile, and is back within two ticks of the last such
// call.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "transport/rds/waiting.hpp"
#include "transport/system/spin_policy.hpp"

namespace iwarp::rds {

// A thread that polls would take a plain mutex again before any sleeper had woken.
class FairMutex {
 public:
  void lock() {
    if (mutex_.try_lock()) return;
    ++waiting_;
    mutex_.lock();
    --waiting_;
  }
  void unlock() { mutex_.unlock(); }
  // For the holder: lets those in that wait.
  void give_way() {
    if (waiting_.load(std::memory_order_relaxed) == 0) return;
    unlock();
    for (int turn = 0; turn < kTurns && waiting_ != 0; ++turn) std::this_thread::yield();
    lock();
  }

 private:
  static constexpr int kTurns = 256;

  std::mutex mutex_;
  std::atomic<unsigned> waiting_{0};
};

// All methods need the lock, unless they say otherwise. Those that wait or poll may release it.
class Progress {
 public:
  static constexpr std::chrono::milliseconds kTick{2};

  struct Work {
    std::function<bool()> reap;  // one batch; false if there was none
    std::function<void()> arm;   // makes `fd` readable at the next completion
    int fd;
  };

  // What the node's thread should do until it wakes again.
  enum class NextStep : std::uint8_t {
    watch,     // sleep on the device
    reap_on,   // come back at once
    tick,      // come back when a tick has passed without the application
    stand_by,  // an application thread sleeps on the device, and will ring
  };

  Progress(FairMutex& mutex, Work work, const Doorbell& thread_doorbell,
           std::chrono::microseconds spin)
      : mutex_{mutex}, work_{std::move(work)}, thread_doorbell_{thread_doorbell}, spin_{spin} {}

  // False if the time ran out. Any thread may call `is_ready`.
  bool await(Timeout timeout, const auto& is_ready) {
    if (is_ready()) return true;
    if (timeout > kNoWait) return wait(deadline_after(timeout), std::cref(is_ready));
    lend_a_hand();
    return is_ready();
  }
  // Reaps once, unless another thread is at it.
  void lend_a_hand();
  // After any change that someone may be waiting for.
  void wake_the_ready();
  // A program that sleeps on a descriptor needs the node's thread at all times.
  void count_descriptors(int change);

  NextStep thread_turn();
  // For a thread that cannot count on the leader: exit() may have interrupted it for good.
  NextStep reap_regardless() const;
  // Since the last call. Needs no lock.
  bool application_was_here() { return was_here_.exchange(false, std::memory_order_relaxed); }

 private:
  using Condition = std::function<bool()>;

  struct Waiter {
    const Condition& is_ready;
    std::condition_variable_any* behind_leader = nullptr;
    bool sleeps_on_device = false;
  };

  bool lacks_leader() const { return leader_ == nullptr && descriptors_ == 0; }
  bool wait(Time deadline, const Condition& is_ready);
  void lead(Waiter& self, Time deadline);
  void follow(Waiter& self, Time deadline);
  bool spin(const Waiter& self, Time deadline);
  void sleep_on_device(Waiter& self, Time deadline);
  void hand_over();
  void wake(Waiter& waiter) const;

  FairMutex& mutex_;
  Work work_;
  const Doorbell& thread_doorbell_;
  Doorbell leader_doorbell_;

  std::vector<Waiter*> waiters_;
  Waiter* leader_ = nullptr;
  int descriptors_ = 0;
  bool thread_ticks_ = false;
  std::atomic<bool> was_here_{false};

  std::chrono::microseconds spin_;
  SpinPolicy spin_policy_;
};

}  // namespace iwarp::rds
