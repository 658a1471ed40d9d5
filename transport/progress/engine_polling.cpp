// An engine's work as the program's threads do it.
#include <sys/epoll.h>

#include <algorithm>

#include "transport/progress/engine.hpp"

namespace iwarp::progress {
namespace {

// Asking epoll and then reading takes two system calls. So a spinner that keeps hearing of one
// socket alone reads that without asking, and asks about the others only now and then.
constexpr unsigned kEventsBeforeFocusing = 8;
constexpr unsigned kPollsPerLookAround = 32;
// Just being in an epoll set delays each packet by a twentieth of its latency. So that socket
// leaves the set, until the engine's thread next looks.
constexpr unsigned kPollsBeforeUnlisting = 2 * kPollsPerLookAround + 1;
// While memory is polled, the sockets get a look after this many polls that found nothing.
constexpr unsigned kIdlePollsPerLook = 128;
// A thread that has found work there this often without a sleep counts as spinning.
constexpr unsigned kFindsOfASpinner = 16;

struct Focus {
  Slot* slot = nullptr;
  unsigned events = 0;  // in a row
  unsigned polls = 0;
  unsigned idle_polls = 0;  // of memory, in a row
  unsigned finds = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Focus focus;

}  // namespace

void Engine::note_event(Slot& slot) {
  focus.events = focus.slot == &slot ? std::min(focus.events + 1, kEventsBeforeFocusing) : 1;
  focus.slot = &slot;
}

// The engine's thread keeps the time, unless it is asleep with no time limit.
bool Engine::defer(Slot& slot) {
  return !is_inherited_ && deferral_.start(slot, [this] {
    return is_parked_ || !polled_.is_empty() || of_this_thread_ == this;
  });
}

void Engine::service_deferred() {
  if (deferral_.peek() != nullptr) take_deferred();
}

[[gnu::noinline]] void Engine::take_deferred() {
  if (Slot* slot = deferral_.take()) slot->service(false);
}

// The thread must not sleep for long while the list has entries.
bool Engine::start_polling(std::shared_ptr<Pollable> pollable) {
  if (of_this_thread_ == this && !is_parked_) {
    return (spun_ || spin_policy_.is_due()) && polled_.add(std::move(pollable));
  }
  if (is_inherited_ || (!is_parked_ && !spun_)) return false;
  const std::scoped_lock lock{mutex_};
  if (!polled_.add(std::move(pollable))) return false;
  if (!is_parked_) ring();
  return true;
}

bool Engine::poll(bool spinning) {
  if (polled_.is_empty()) {
    if (spinning) service_deferred();
    poll_sockets(spinning);
    return false;
  }
  const bool has_found_work = polled_.poll();
  if (has_found_work) {
    focus.idle_polls = 0;
    focus.finds = std::min(focus.finds + 1, kFindsOfASpinner);
  } else if (spinning) {
    service_deferred();
  }
  const bool owes_a_look =
      (spinning || focus.finds == kFindsOfASpinner) && !spun_.load(std::memory_order_relaxed);
  if (owes_a_look) polled_.drop_idle();
  if (owes_a_look || (!has_found_work && ++focus.idle_polls % kIdlePollsPerLook == 0)) {
    focus.events = 0;
    poll_sockets(spinning || owes_a_look);
  }
  return has_found_work;
}

[[gnu::noinline]] void Engine::poll_sockets(bool spinning) {
  const bool is_focused = focus.events >= kEventsBeforeFocusing && &focus.slot->engine == this &&
                          is_parked_.load(std::memory_order_relaxed);
  // Polls that each read a lot are few, and the thread would take the spinner to have gone.
  const bool owes_a_look = spinning && !spun_.load(std::memory_order_relaxed);
  if (is_focused && !owes_a_look && ++focus.polls % kPollsPerLookAround != 0) {
    if (focus.polls % kPollsBeforeUnlisting == 0) unlist(*focus.slot);
    focus.slot->service(false);
    return;
  }
  // Only a look at all the sockets stands in for the engine's thread.
  if (owes_a_look) spun_ = true;
  if (!is_focused) relist();
  dispatch(0);
}

void Engine::take_over() {
  if (!spun_.load(std::memory_order_relaxed)) poll_sockets(true);
}

void Engine::unlist(Slot& slot) {
  if (unlisted_.load(std::memory_order_relaxed) != nullptr) return;
  const std::scoped_lock lock{mutex_};
  if (is_parked_ && unlisted_ == nullptr && slot.fd >= 0 &&
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, slot.fd, nullptr) == 0) {
    unlisted_ = &slot;
  }
}

// Adding a socket reports its state, so no change is lost. If there is no memory for that, the
// engine's thread stays parked and tries again.
void Engine::relist() {
  if (unlisted_.load(std::memory_order_relaxed) == nullptr) return;
  const std::scoped_lock lock{mutex_};
  if (Slot* slot = unlisted_; slot != nullptr && try_to_listen(slot->fd, *slot))
    unlisted_ = nullptr;
}

// A thread that is busy with bursts looks at the sockets too, as a spinner does.
bool Engine::service_postponed() {
  if (!has_postponed_.load(std::memory_order_relaxed)) return false;
  spun_ = true;
  dispatch(0);
  catch_up();
  return true;
}

void Engine::catch_up() {
  while (has_postponed_.load(std::memory_order_relaxed) && service_some_of(postponed_)) {
  }
}

void Engine::stop_spinning() {
  focus.finds = 0;
  catch_up();
  resume_thread();
}

}  // namespace iwarp::progress
