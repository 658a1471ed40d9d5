// Waits for sockets and deadlines on behalf of every connection in the process.
//
// Engines do that, each with a thread, so that Reads and Writes complete while the program calls no
// verb. A thread that polls an empty completion queue does the same work itself; while one spins,
// the engine's thread steps aside so that no packet pays for waking it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "cm/context.hpp"

namespace iwarp::device {

// Something with a socket. Calls may come from any thread, also from several at once.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // Its socket changed, its deadline passed or it was woken; or perhaps none of these. Changes are
  // reported only once.
  virtual void service(bool hung_up) = 0;
  // The process is exiting. Called again with `last_call` if it is still there a moment later.
  virtual void wind_down(bool last_call) = 0;
};

// Safe for any timeout, milliseconds::max() included.
inline cm::Time deadline_after(std::chrono::milliseconds timeout) {
  constexpr std::chrono::milliseconds kForever = std::chrono::years{100};
  return std::chrono::steady_clock::now() + std::clamp(timeout, {}, kForever);
}

// A bit for each engine.
using EngineSet = std::uint64_t;
inline constexpr EngineSet kAllEngines = ~EngineSet{0};

struct Slot;

// Has a watcher serviced. Safe under any lock, and after the watcher has gone.
class Waker {
 public:
  Waker() = default;

  void wake() const;
  // When a thread next runs out of completions or waits, and in two milliseconds at the latest.
  void wake_later() const;
  EngineSet engine() const;
  explicit operator bool() const { return slot_ != nullptr; }
  bool operator==(const Waker&) const = default;

 private:
  friend class Watch;

  Slot* slot_ = nullptr;
};

// A watcher's place in an engine, which keeps the watcher alive from start() to stop().
class Watch {
 public:
  // Watchers are dealt out in turn among that many engines.
  void start(std::shared_ptr<Watcher> watcher, unsigned engine_count = 1);
  void stop();
  // -1 before the socket is closed.
  void set_socket(int fd);
  void set_deadline(std::optional<cm::Time> deadline);
  const Waker& waker() const { return waker_; }

 private:
  Waker waker_;
  std::optional<cm::Time> deadline_;
};

// Only wake_all() and call_at() may be called with a lock held.
class Progress {
 public:
  // Services what is ready now. `spinning`: the caller will be back at once.
  static void poll(EngineSet among, bool spinning);
  // Services those that asked to be woken later. False if there were none.
  static bool catch_up(EngineSet among);
  // For a spinner that has found nothing: it may be waiting for a process that needs its core.
  static void share_core();
  // The program is about to sleep, and relies on the engines' threads again.
  static void stop_spinning();
  // Calls `action` once, with no lock held, unless the process exits first.
  static void call_at(cm::Time time, std::function<void()> action);
  // Has every watcher serviced soon.
  static void wake_all();
  // Registers the handlers for fork() and exit, once. Whoever takes locks of its own around fork()
  // calls this first, so that the engines' are taken last.
  static void install_process_hooks();
};

}  // namespace iwarp::device
