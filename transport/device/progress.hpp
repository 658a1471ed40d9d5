// Waits for sockets and deadlines on behalf of every connection in the process.
//
// A thread of its own does that, so that Reads and Writes complete while the program calls no
// verb. A thread that polls an empty completion queue does the same work itself; while one spins,
// the progress thread steps aside so that no packet pays for waking it.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "cm/context.hpp"
#include "transport/link/descriptor.hpp"

namespace iwarp::device {

// Something with a socket. Calls may come from any thread, also from several at once.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // Its socket changed, its deadline passed or it was woken. Changes are reported only once.
  virtual void service(bool hung_up) = 0;
  // The process is exiting. Called again with `last_call` if it is still there a moment later.
  virtual void wind_down(bool last_call) = 0;
};

// Safe for any timeout, milliseconds::max() included.
inline cm::Time deadline_after(std::chrono::milliseconds timeout) {
  constexpr std::chrono::milliseconds kForever = std::chrono::years{100};
  return std::chrono::steady_clock::now() + std::clamp(timeout, {}, kForever);
}

class Progress;

// Has a watcher serviced soon. Safe under any lock, and after the watcher has gone.
class Waker {
 public:
  Waker() = default;

  void wake() const;
  explicit operator bool() const { return progress_ != nullptr; }
  bool operator==(const Waker&) const = default;

 private:
  friend class Watch;
  Waker(Progress* progress, std::uint64_t token) : progress_{progress}, token_{token} {}

  Progress* progress_ = nullptr;
  std::uint64_t token_ = 0;
};

// A watcher's place in the progress engine, which keeps the watcher alive from start() to stop().
class Watch {
 public:
  void start(std::shared_ptr<Watcher> watcher);
  void stop();
  // -1 before the socket is closed.
  void set_socket(int fd);
  void set_deadline(std::optional<cm::Time> deadline);
  const Waker& waker() const { return waker_; }

 private:
  Waker waker_;
  std::optional<cm::Time> deadline_;
};

class Progress {
 public:
  // Services what is ready now. `spinning`: the caller will be back at once.
  static void poll(bool spinning);
  // The program is about to sleep, and relies on the progress thread again.
  static void stop_spinning();
  // Has every watcher serviced soon.
  static void wake_all();
  // Registers the handlers for fork() and exit, once. Whoever takes locks of its own around fork()
  // calls this first, so that the engine's are taken last.
  static void install_process_hooks();

 private:
  friend class Waker;
  friend class Watch;

  struct Entry {
    std::shared_ptr<Watcher> watcher;
    int fd = -1;
  };

  Progress();
  static Progress& instance();
  static void register_hooks();

  void run();
  void step_aside();
  void dispatch(int timeout_ms);
  void service(std::uint64_t token, bool hung_up);
  void service_woken();
  void service_due();
  void arm_timer();

  void wind_down_at_exit();
  void wind_down();
  void disown();

  Descriptor epoll_;
  Descriptor doorbell_;
  Descriptor timer_;

  std::mutex mutex_;  // taken last, and never held while a watcher runs
  std::unordered_map<std::uint64_t, Entry> entries_;
  std::uint64_t last_token_;
  std::vector<std::uint64_t> woken_;
  std::set<std::pair<cm::Time, std::uint64_t>> deadlines_;
  std::optional<cm::Time> timer_fires_;
  std::condition_variable emptied_;

  std::atomic<bool> spun_{false};
  std::atomic<bool> aside_{false};
  std::condition_variable needed_;
  bool disowned_ = false;  // a forked child's copy of its parent's engine
};

}  // namespace iwarp::device
