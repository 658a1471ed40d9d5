// Waits for sockets and deadlines on behalf of every connection in the process.
//
// Engines do that, each with a thread, so that Reads and Writes complete while the program calls no
// verb. A thread that polls an empty completion queue does the same work itself; while one spins,
// the engine's thread parks so that no packet pays for waking it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "transport/progress/clock.hpp"

namespace iwarp::progress {

// Something with a socket. Calls may come from any thread, also from several at once.
class EventHandler {
 public:
  virtual ~EventHandler() = default;

  // Its socket changed, its deadline passed or it was woken; or perhaps none of these. Changes are
  // reported only once.
  virtual void service(bool hung_up) = 0;
  // The process is exiting. Called again with `is_final` if it is still there a moment later.
  virtual void close_at_exit(bool is_final) = 0;
};

// Memory that another process writes. One thread at a time calls these, with no lock held.
class Pollable {
 public:
  virtual ~Pollable() = default;
  // Does what there is to do, and is quick if there is nothing. True if there was.
  virtual bool poll() = 0;
  // Nobody will look again, so from now on it must have its handler told.
  virtual void stop_polling() = 0;
};

inline constexpr unsigned kMaxEngines = 64;

// A bit for each engine.
using EngineSet = std::uint64_t;
inline constexpr EngineSet kAllEngines = ~EngineSet{0};

struct Slot;

// Has a handler serviced. Safe under any lock, and after the handler has gone.
class Waker {
 public:
  Waker() = default;

  void wake() const;
  // When a thread next runs out of completions or waits, and in two milliseconds at the latest.
  void wake_later() const;
  // The same, but only once a thread spins, or after one to two milliseconds; and until then it
  // can be cancelled for nothing. False if the engine cannot promise that now.
  bool defer() const;
  bool is_deferred() const;
  void cancel_deferral() const;
  // False unless a thread of this engine is spinning, or about to.
  bool start_polling(std::shared_ptr<Pollable> pollable) const;
  // The program may be about to wait without calling a verb, so the engine's thread is needed.
  void resume_thread() const;
  EngineSet engine() const;
  explicit operator bool() const { return slot_ != nullptr; }
  bool operator==(const Waker&) const = default;

 private:
  friend class Registration;

  Slot* slot_ = nullptr;
};

// A handler's place in an engine, which keeps the handler alive from start() to stop().
class Registration {
 public:
  // Handlers are dealt out in turn among that many engines.
  void start(std::shared_ptr<EventHandler> event_handler, unsigned engine_count = 1);
  // With its socket, on the first engine. Changes nothing if it throws.
  void start_on(std::shared_ptr<EventHandler> event_handler, int fd);
  void stop();
  // -1 before the socket is closed.
  void set_socket(int fd);
  void set_deadline(std::optional<Time> deadline);
  const Waker& waker() const { return waker_; }

 private:
  Waker waker_;
  std::optional<Time> deadline_;
};

// Of these, only wake_all() may be called with a lock held.

// Services what is ready now. `spinning`: the caller will be back at once.
void poll(EngineSet among, bool spinning);
// The caller will poll soon and often, so the engines' threads can rest.
void take_over(EngineSet among);
// Services those that asked to be woken later. False if there were none.
bool catch_up(EngineSet among);
// For a spinner that has found nothing: it may be waiting for a process that needs its core.
// False if the core is so busy that it had better sleep.
bool share_core();
// The program is about to sleep, and relies on the engines' threads again.
void stop_spinning();
// Waits briefly for the engines' threads to do what is deferred, and to finish what they have
// begun. It takes no lock, and is safe in a signal handler.
void wait_for_deferred_work();
bool is_engine_thread();
// Has every handler serviced soon.
void wake_all();
std::vector<std::shared_ptr<EventHandler>> all_event_handlers();

}  // namespace iwarp::progress
