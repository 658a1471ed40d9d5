// Events for the program, behind a descriptor that behaves as the kernel's would: it polls readable
// while there is one, honours O_NONBLOCK, and lets signals and cancellation into a blocked wait.
// Its lock is taken last.
#pragma once

#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <boost/circular_buffer.hpp>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "transport/progress/adaptive_spin.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::dropin {

// The part that does not depend on the type of event.
class Readiness : public std::enable_shared_from_this<Readiness> {
 public:
  // A wait spins for up to that long before it sleeps, as long as that keeps paying off.
  explicit Readiness(std::chrono::microseconds longest_spin = std::chrono::microseconds{100});
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;
  ~Readiness() { sem_destroy(&wakeups_); }

  int fd() const { return fd_.get(); }
  // Returns 0 once there is an event, which another thread may yet take; or EAGAIN or EINTR.
  // A cancellation point. `call` is what the trace says the program is blocked in.
  int wait(const char* call);
  // Waits until `pop` gives an event. Sets errno if there is none.
  template <typename Pop>
  auto next(const char* call, Pop pop) -> decltype(pop()) {
    for (;;) {
      if (const int error = wait(call)) {
        errno = error;
        return std::nullopt;
      }
      if (auto event = pop()) return event;
    }
  }
  // For a thread that asks for events: true if it is likely to wait for them in wait(), and spin.
  static bool expects_to_spin();
  bool has_waiter() const { return waiters_ != 0; }
  // Whoever is waiting goes on waiting, as after closing the kernel's descriptor.
  Descriptor release_descriptor();
  // For a forked child, where the lock may be held by a thread that is not there.
  void abandon_descriptor() { fd_.release(); }

 protected:
  // With the lock held.
  void raise();
  void lower();

  std::mutex mutex_;

 private:
  static constexpr std::uint64_t kEventsBeforeDelaying = 64;

  bool is_non_blocking() const;
  // Returns 0, EINTR, or EAGAIN if it is time to sleep.
  int spin();
  void count_spinner(int change);
  bool delays_descriptor();
  void make_readable();

  progress::AdaptiveSpin spin_;
  unsigned generation_ = fork_generation();
  Descriptor fd_;
  bool is_readable_ = false;
  int spinners_ = 0;
  std::uint64_t events_taken_ = 0;
  std::uint64_t delays_from_ = kEventsBeforeDelaying;  // that many taken
  bool is_delay_timed_ = false;
  bool was_non_blocking_ = false;  // when the descriptor was released
  sem_t wakeups_{};
  std::atomic<bool> raised_{false};
  std::atomic<int> waiters_{0};
  std::atomic<int> sleepers_{0};
  std::atomic<bool> spun_here_last_time_{false};
};

template <typename Event>
class EventQueue : public Readiness {
 public:
  using Readiness::Readiness;

  void push(const Event& event) {
    const std::scoped_lock lock{mutex_};
    if (events_.full()) events_.set_capacity(2 * events_.size() + 1);
    events_.push_back(event);
    raise();
  }

  // `taken` runs under the lock, so that extract() cannot come between taking and counting.
  template <typename Taken>
  std::optional<Event> pop(Taken taken) {
    const std::scoped_lock lock{mutex_};
    if (events_.empty()) return std::nullopt;
    const Event event = events_.front();
    events_.pop_front();
    if (events_.empty()) lower();
    taken(event);
    return event;
  }

  // Removes and returns the events that match, in order.
  template <typename Matches>
  std::vector<Event> extract(Matches matches) {
    const std::scoped_lock lock{mutex_};
    std::vector<Event> extracted;
    std::copy_if(events_.begin(), events_.end(), std::back_inserter(extracted), matches);
    events_.erase(std::remove_if(events_.begin(), events_.end(), matches), events_.end());
    if (events_.empty() && !extracted.empty()) lower();
    return extracted;
  }

  template <typename Matches>
  bool holds(Matches matches) {
    const std::scoped_lock lock{mutex_};
    return std::any_of(events_.begin(), events_.end(), matches);
  }

 private:
  boost::circular_buffer<Event> events_;
};

}  // namespace iwarp::dropin
