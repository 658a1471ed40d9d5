// One epoll set, its deadlines, and the thread that waits for them. Any thread may call it.
// An engine is never destroyed: its thread, and the program's, may run until the very end.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "transport/progress/deferral.hpp"
#include "transport/progress/poll_list.hpp"
#include "transport/progress/slot.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/spin_policy.hpp"

namespace iwarp::progress {

class Engine {
 public:
  explicit Engine(unsigned index);

  EngineSet bit() const { return EngineSet{1} << index_; }

  Slot& add(std::shared_ptr<EventHandler> event_handler);
  void remove(Slot& slot);
  void set_socket(Slot& slot, int fd);
  void move_deadline(Slot& slot, std::optional<Time> from, std::optional<Time> to);
  void wake(Slot& slot);
  void wake_later(Slot& slot);
  void wake_all();
  bool defer(Slot& slot);
  bool is_deferred(const Slot& slot) const { return deferral_.peek() == &slot; }
  void cancel_deferral(Slot& slot) { deferral_.cancel(slot); }
  bool start_polling(std::shared_ptr<Pollable> pollable);
  void resume_thread();
  static bool runs_this_thread() { return of_this_thread_ != nullptr; }

  // As the free functions poll(), take_over(), catch_up(), stop_spinning() and
  // wait_for_deferred_work(). poll() is true if it found work in memory.
  bool poll(bool spinning);
  void take_over();
  bool service_postponed();
  void stop_spinning();
  void wait_for_deferred_work() const;

  std::vector<std::shared_ptr<EventHandler>> event_handlers();
  void wait_until_empty(Time deadline);

  // Around fork(). The child's copy does nothing more.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }
  void detach_in_child();

 private:
  void start_thread();
  void run();
  bool should_park() const;
  void park();
  void poll_sockets(bool spinning);
  void spin_on_memory();
  void catch_up();
  void count_turn();
  void service_deferred();
  void take_deferred();
  void service_deferred_if_old();
  void unlist(Slot& slot);
  void relist();
  void dispatch(int timeout_ms);
  // Only those that are there now, so that a busy connection cannot keep the others waiting.
  // True if more are left.
  bool service_some_of(std::vector<Slot*>& slots);
  void service_due();
  void ring() const;
  bool try_to_listen(int fd, Slot& slot);
  static void note_event(Slot& slot);

  // Each poll reads it, and the usual model would call the loader for that.
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local const Engine* of_this_thread_ =
      nullptr;

  unsigned index_;
  Descriptor epoll_;
  Descriptor doorbell_;

  std::mutex mutex_;  // taken last but for a slot's, and never held while a handler runs
  std::deque<Slot> slots_;
  std::vector<Slot*> spare_;
  std::vector<Slot*> woken_;
  std::vector<Slot*> postponed_;
  TimerQueue timers_;
  std::condition_variable emptied_;

  // Each is set by the program's threads and cleared by the engine's, as it looks whether to stay
  // parked.
  std::atomic<bool> spun_{false};
  std::atomic<bool> postponed_lately_{false};

  std::atomic<bool> has_postponed_{false};
  std::atomic<bool> is_parked_{false};
  std::atomic<Slot*> unlisted_{nullptr};  // its socket is out of the epoll set
  Deferral deferral_;
  std::atomic<unsigned> turns_{0};  // odd while the engine's thread services handlers
  PollList polled_;
  SpinPolicy spin_policy_;  // of the engine's thread
  std::condition_variable needed_;
  bool is_inherited_ = false;
};

}  // namespace iwarp::progress
