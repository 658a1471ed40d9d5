#include "transport/progress/progress.hpp"

#include <array>
#include <bit>
#include <functional>
#include <future>
#include <thread>

#include "trace/unload.hpp"
#include "transport/progress/core_sharing.hpp"
#include "transport/progress/engine.hpp"
#include "transport/system/back_off.hpp"
#include "transport/system/fork.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::progress {
namespace {

// How long an exiting process waits for its peers to finish closing.
constexpr std::chrono::milliseconds kExitLinger{1000};

constexpr unsigned kPollsPerYield = 32;
// A poll of memory is far quicker than one of a socket.
constexpr unsigned kPollsOfMemoryPerYield = 256;
[[gnu::tls_model("initial-exec")]] constinit thread_local unsigned polls_until_yield =
    kPollsPerYield;
[[gnu::tls_model("initial-exec")]] constinit thread_local CoreSharing core_sharing;

std::mutex creation_mutex;
std::array<Engine*, kMaxEngines> engines{};
std::atomic<EngineSet> running{0};

template <typename Action>
void for_each_engine(EngineSet among, Action action) {
  for (among &= running.load(std::memory_order_acquire); among != 0; among &= among - 1) {
    action(*engines[std::countr_zero(among)]);
  }
}

void install_process_hooks();

Engine& engine_number(unsigned index) {
  const EngineSet bit = EngineSet{1} << index;
  if ((running.load(std::memory_order_acquire) & bit) == 0) {
    install_process_hooks();
    const std::scoped_lock lock{creation_mutex};
    if ((running & bit) == 0) engines.at(index) = new Engine{index};
    running |= bit;
  }
  return *engines.at(index);
}

// Left to the kernel, a socket with unread input would be reset and lose what it has yet to send.
void close_at_exit() {
  stop_spinning();
  const auto tell_all = [](bool is_final) {
    for_each_engine(kAllEngines, [is_final](Engine& engine) {
      for (const auto& event_handler : engine.event_handlers())
        event_handler->close_at_exit(is_final);
    });
  };
  tell_all(false);
  const Time deadline = deadline_after(kExitLinger);
  for_each_engine(kAllEngines, [deadline](Engine& engine) { engine.wait_until_empty(deadline); });
  tell_all(true);
}

// exit() may come from a signal handler, in a thread that holds one of our locks. So another thread
// does the work, and this one waits for it only so long.
void close_all_at_exit() {
  if (running == 0) return;
  std::packaged_task<void()> task{close_at_exit};
  const std::future<void> done = task.get_future();
  try {
    const SignalsBlocked blocked;
    std::thread{std::move(task)}.detach();
  } catch (const std::system_error&) {
    return;  // the kernel closes the sockets
  }
  done.wait_for(2 * kExitLinger);
}

void install_process_hooks() {
  static std::once_flag once;
  std::call_once(once, [] {
    trace::before_unload(close_all_at_exit);
    // Kept, or leak checkers would report it.
    [[gnu::used]] static const auto* const never_destroyed =
        new ForkHook{ForkStage::engines,
                     {.before =
                          [] {
                            creation_mutex.lock();
                            for_each_engine(kAllEngines, std::mem_fn(&Engine::lock));
                          },
                      .in_child =
                          [] {
                            for_each_engine(kAllEngines, std::mem_fn(&Engine::detach_in_child));
                            for_each_engine(kAllEngines, std::mem_fn(&Engine::unlock));
                            running = 0;
                          },
                      .after =
                          [] {
                            for_each_engine(kAllEngines, std::mem_fn(&Engine::unlock));
                            creation_mutex.unlock();
                          }}};
  });
}

}  // namespace

void Waker::wake() const {
  if (slot_ != nullptr) slot_->engine.wake(*slot_);
}

void Waker::wake_later() const {
  if (slot_ != nullptr) slot_->engine.wake_later(*slot_);
}

bool Waker::defer() const { return slot_ != nullptr && slot_->engine.defer(*slot_); }

bool Waker::is_deferred() const { return slot_ != nullptr && slot_->engine.is_deferred(*slot_); }

void Waker::cancel_deferral() const {
  if (slot_ != nullptr) slot_->engine.cancel_deferral(*slot_);
}

bool Waker::start_polling(std::shared_ptr<Pollable> pollable) const {
  return slot_ != nullptr && slot_->engine.start_polling(std::move(pollable));
}

void Waker::resume_thread() const {
  if (slot_ != nullptr) slot_->engine.resume_thread();
}

EngineSet Waker::engine() const { return slot_ != nullptr ? slot_->engine.bit() : 0; }

void Registration::start(std::shared_ptr<EventHandler> event_handler, unsigned engine_count) {
  static std::atomic<unsigned> dealt{0};
  const unsigned index = engine_count == 1 ? 0 : dealt++ % engine_count;
  waker_.slot_ = &engine_number(index).add(std::move(event_handler));
}

void Registration::start_on(std::shared_ptr<EventHandler> event_handler, int fd) {
  start(std::move(event_handler));
  try {
    set_socket(fd);
  } catch (...) {
    stop();
    throw;
  }
}

void Registration::stop() {
  set_deadline(std::nullopt);
  if (Slot* slot = std::exchange(waker_.slot_, nullptr)) slot->engine.remove(*slot);
}

void Registration::set_socket(int fd) {
  if (Slot* slot = waker_.slot_) slot->engine.set_socket(*slot, fd);
}

void Registration::set_deadline(std::optional<Time> deadline) {
  Slot* slot = waker_.slot_;
  if (deadline == deadline_ || slot == nullptr) return;
  slot->engine.move_deadline(*slot, std::exchange(deadline_, deadline), deadline);
}

[[gnu::flatten]] void poll(EngineSet among, bool spinning) {
  for_each_engine(among, [spinning](Engine& engine) {
    if (engine.poll(spinning) && polls_until_yield != 1) polls_until_yield = kPollsOfMemoryPerYield;
  });
}

void take_over(EngineSet among) { for_each_engine(among, std::mem_fn(&Engine::take_over)); }

[[gnu::flatten]] bool catch_up(EngineSet among) {
  bool had_any = false;
  for_each_engine(among, [&](Engine& engine) { had_any |= engine.service_postponed(); });
  return had_any;
}

// Yielding costs a system call, so it is rare, unless the last one let another thread run for a
// moment.
bool share_core() {
  using namespace std::chrono_literals;
  if (--polls_until_yield != 0) return true;
  polls_until_yield = kPollsPerYield;
  const Time before = now();
  if (core_sharing.should_sleep(before)) {
    if (!is_engine_thread()) sleep_for(1us);  // the timer's slack makes it about 50
    return false;
  }
  std::this_thread::yield();
  const Time after = now();
  core_sharing.note_yield(before, after);
  const bool is_brief = after - before < CoreSharing::kLongYield;
  if (is_brief && after - before > 3us) polls_until_yield = 1;
  return is_brief;
}

void stop_spinning() {
  for_each_engine(kAllEngines, [](Engine& engine) { engine.stop_spinning(); });
}

void wait_for_deferred_work() {
  for_each_engine(kAllEngines, std::mem_fn(&Engine::wait_for_deferred_work));
}

bool is_engine_thread() { return Engine::runs_this_thread(); }

void wake_all() {
  for_each_engine(kAllEngines, [](Engine& engine) { engine.wake_all(); });
}

std::vector<std::shared_ptr<EventHandler>> all_event_handlers() {
  std::vector<std::shared_ptr<EventHandler>> all;
  for_each_engine(kAllEngines, [&all](Engine& engine) {
    for (auto& event_handler : engine.event_handlers()) all.push_back(std::move(event_handler));
  });
  return all;
}

}  // namespace iwarp::progress
