// An engine's own thread, which works while none of the program's does.
#include <sched.h>
#include <sys/syscall.h>

#include <thread>

#include "transport/progress/engine.hpp"
#include "transport/system/back_off.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::progress {
namespace {

// If a spinner stops without a word, the network waits at most twice this for the thread.
constexpr std::chrono::milliseconds kParkTime{1};

// The engine's thread spins this long for a peer's next message, as long as that keeps paying off.
constexpr std::chrono::microseconds kLongestSpin{50};
constexpr unsigned kSpinsPerLook = 128;

// Since Linux 6.12 a thread that asks for short time slices gets the core as soon as it wakes, even
// from a program that spins on memory. Its share of the time stays the same. Older kernels ignore
// the request.
void ask_for_short_slices() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime_ns, deadline_ns, period_ns;
  } attributes{};
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime_ns = 100'000;
  if (attributes.policy == SCHED_OTHER) ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void Engine::start_thread() {
  const SignalsBlocked blocked;
  std::thread{[this] { run(); }}.detach();
}

void Engine::service_deferred_if_old() {
  if (deferral_.has_restarted()) return;
  count_turn();
  service_deferred();
  count_turn();
}

void Engine::count_turn() {
  if (of_this_thread_ != this) return;
  turns_.store(turns_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Engine::wait_for_deferred_work() const {
  constexpr std::chrono::milliseconds kLongestWait{200};
  back_off_while([this] { return deferral_.peek() != nullptr; }, kLongestWait);
  const unsigned turn = turns_;
  back_off_while([&] { return turn % 2 == 1 && turns_ == turn; }, kLongestWait);
}

void Engine::resume_thread() {
  if (is_inherited_ || (!spun_ && !is_parked_)) return;
  const std::scoped_lock lock{mutex_};
  spun_ = false;
  is_parked_ = false;
  postponed_lately_ = !postponed_.empty();
  needed_.notify_one();
}

void Engine::run() {
  ::pthread_setname_np(::pthread_self(), "iwarp-progress");
  ask_for_short_slices();
  of_this_thread_ = this;
  for (;;) {
    if (should_park()) park();
    if (!polled_.is_empty()) spin_on_memory();
    const int longest_wait = deferral_.is_pending() ? static_cast<int>(kParkTime.count()) : -1;
    dispatch(should_park() || !polled_.is_empty() ? 0 : longest_wait);
    service_deferred_if_old();
  }
}

// A program that is about to answer may need this core.
void Engine::spin_on_memory() {
  bool has_paid_off = false;
  Time give_up_at = now() + kLongestSpin;
  for (unsigned polls = 1; deferral_.peek() == nullptr; ++polls) {
    if (should_park()) return;
    count_turn();
    const bool has_found_work = polled_.poll();
    count_turn();
    has_paid_off |= has_found_work;
    const Time time = now();
    if (has_found_work) give_up_at = time + kLongestSpin;
    if (time >= give_up_at) break;
    if (polls % kSpinsPerLook == 0) dispatch(0);
    // A peer does not wake a thread that says it is polling, even while that has no core.
    if (!has_found_work && !share_core()) {
      has_paid_off = false;
      break;
    }
  }
  has_paid_off ? spin_policy_.paid_off() : spin_policy_.was_in_vain();
  polled_.drop_all();
}

bool Engine::should_park() const { return spun_ || postponed_lately_ || unlisted_ != nullptr; }

void Engine::park() {
  std::unique_lock lock{mutex_};
  is_parked_ = true;
  while (should_park()) {
    spun_ = false;
    postponed_lately_ = false;
    const bool is_needed = needed_.wait_for(lock, kParkTime, [this] { return !is_parked_; });
    lock.unlock();
    relist();
    // Whoever is still at work does these itself, and would only have to wait for us.
    if (is_needed || !postponed_lately_) catch_up();
    if (!spun_) dispatch(0);
    if (!spun_ && postponed_lately_) polled_.poll();
    if (!is_needed) service_deferred_if_old();
    lock.lock();
    if (is_needed) break;
  }
  is_parked_ = false;
}

}  // namespace iwarp::progress
