#include "transport/progress/engine.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <span>
#include <thread>

#include "transport/system/back_off.hpp"
#include "transport/system/descriptor_room.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::progress {
namespace {

// If a spinner stops without a word, the network waits at most twice this for the thread.
constexpr std::chrono::milliseconds kStepAside{1};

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
// The engine's thread spins this long for a peer's next message, as long as that keeps paying off.
constexpr std::chrono::microseconds kLongestSpin{50};
constexpr unsigned kMostSpinsInVain = 8;

constexpr std::uint32_t kSocketEvents = EPOLLIN | EPOLLOUT | EPOLLRDHUP;

struct Focus {
  Slot* slot = nullptr;
  unsigned events = 0;  // in a row
  unsigned polls = 0;
  unsigned idle_polls = 0;  // of memory, in a row
  unsigned finds = 0;
};
// Each poll reads these, and the usual model would call the loader for them.
[[gnu::tls_model("initial-exec")]] constinit thread_local Focus focus;
[[gnu::tls_model("initial-exec")]] constinit thread_local const Engine* engine_of_this_thread =
    nullptr;

bool try_add_to_epoll(const Descriptor& epoll, int fd, std::uint32_t events, void* source) {
  epoll_event event{.events = events | EPOLLET, .data = {.ptr = source}};
  return ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event) == 0;
}

void add_to_epoll(const Descriptor& epoll, int fd, std::uint32_t events, void* source) {
  if (!try_add_to_epoll(epoll, fd, events, source)) throw_error(errno, "epoll_ctl");
}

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

Engine::Engine(unsigned index)
    : index_{index},
      epoll_{lasting_descriptor(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")},
      doorbell_{lasting_descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")} {
  // Being edge-triggered, neither needs to be read.
  add_to_epoll(epoll_, doorbell_.get(), EPOLLIN, &doorbell_);
  add_to_epoll(epoll_, timers_.descriptor().get(), EPOLLIN, &timers_);
  const SignalsBlocked blocked;
  std::thread{[this] { run(); }}.detach();
}

Slot& Engine::add(std::shared_ptr<Watcher> watcher) {
  const std::scoped_lock lock{mutex_};
  if (spare_.empty()) spare_.push_back(&slots_.emplace_back(*this));
  Slot& slot = *spare_.back();
  spare_.pop_back();
  const std::scoped_lock slot_lock{slot.mutex};
  slot.watcher = std::move(watcher);
  return slot;
}

void Engine::remove(Slot& slot) {
  if (disowned_) return;
  std::shared_ptr<Watcher> leaving;  // destroyed outside the locks
  const std::scoped_lock lock{mutex_};
  const std::scoped_lock slot_lock{slot.mutex};
  leaving.swap(slot.watcher);
  slot.fd = -1;
  if (unlisted_ == &slot) unlisted_ = nullptr;
  spare_.push_back(&slot);
  if (spare_.size() == slots_.size()) emptied_.notify_all();
}

void Engine::set_socket(Slot& slot, int fd) {
  if (disowned_) return;
  if (fd >= 0) add_to_epoll(epoll_, fd, kSocketEvents, &slot);
  const std::scoped_lock lock{mutex_};
  slot.fd = fd;
  if (unlisted_ == &slot) unlisted_ = nullptr;
}

void Engine::move_deadline(Slot& slot, std::optional<Time> from, std::optional<Time> to) {
  if (disowned_) return;
  const std::scoped_lock lock{mutex_};
  timers_.move(slot, from, to);
}

void Engine::ring() const { ::eventfd_write(doorbell_.get(), 1); }

void Engine::wake(Slot& slot) {
  if (disowned_) return;
  const std::scoped_lock lock{mutex_};
  if (woken_.empty()) ring();
  woken_.push_back(&slot);
}

// The thread keeps the time for these by stepping aside, which costs far less than a timer each.
void Engine::wake_later(Slot& slot) {
  if (disowned_) return;
  const std::scoped_lock lock{mutex_};
  postponed_.push_back(&slot);
  has_postponed_ = true;
  if (!postponed_lately_.exchange(true) && !aside_) ring();
}

void Engine::wake_all() {
  const std::scoped_lock lock{mutex_};
  for (Slot& slot : slots_) woken_.push_back(&slot);
  ring();
}

// The engine's thread keeps the time, unless it is asleep with no time limit.
bool Engine::defer(Slot& slot) {
  return !disowned_ && deferral_.start(slot, [this] {
    return aside_ || !polled_.is_empty() || engine_of_this_thread == this;
  });
}

void Engine::service_deferred() {
  if (deferral_.peek() != nullptr) take_deferred();
}

[[gnu::noinline]] void Engine::take_deferred() {
  if (Slot* slot = deferral_.take()) slot->service(false);
}

void Engine::service_deferred_if_old() {
  if (deferral_.has_restarted()) return;
  count_turn();
  service_deferred();
  count_turn();
}

void Engine::count_turn() {
  if (engine_of_this_thread != this) return;
  turns_.store(turns_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Engine::wait_for_deferred_work() const {
  constexpr std::chrono::milliseconds kLongestWait{200};
  back_off_while([this] { return deferral_.peek() != nullptr; }, kLongestWait);
  const unsigned turn = turns_;
  back_off_while([&] { return turn % 2 == 1 && turns_ == turn; }, kLongestWait);
}

bool Engine::runs_this_thread() { return engine_of_this_thread != nullptr; }

// The thread must not sleep for long while the list has entries.
bool Engine::start_polling(std::shared_ptr<Pollable> pollable) {
  if (engine_of_this_thread == this && !aside_) {
    if (chances_until_spin_ == 0 || spun_) return polled_.add(std::move(pollable));
    --chances_until_spin_;
    return false;
  }
  if (disowned_ || (!aside_ && !spun_)) return false;
  const std::scoped_lock lock{mutex_};
  if (!polled_.add(std::move(pollable))) return false;
  if (!aside_) ring();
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
                          aside_.load(std::memory_order_relaxed);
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
  if (aside_ && unlisted_ == nullptr && slot.fd >= 0 &&
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, slot.fd, nullptr) == 0) {
    unlisted_ = &slot;
  }
}

// Adding a socket reports its state, so no change is lost. If there is no memory for that, the
// engine's thread stays aside and tries again.
void Engine::relist() {
  if (unlisted_.load(std::memory_order_relaxed) == nullptr) return;
  const std::scoped_lock lock{mutex_};
  if (Slot* slot = unlisted_;
      slot != nullptr && try_add_to_epoll(epoll_, slot->fd, kSocketEvents, slot))
    unlisted_ = nullptr;
}

// A thread that is busy with bursts looks at the sockets too, as a spinner does.
bool Engine::stand_in() {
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

void Engine::resume_thread() {
  if (disowned_ || (!spun_ && !aside_)) return;
  const std::scoped_lock lock{mutex_};
  spun_ = false;
  aside_ = false;
  postponed_lately_ = !postponed_.empty();
  needed_.notify_one();
}

void Engine::run() {
  ::pthread_setname_np(::pthread_self(), "iwarp-progress");
  ask_for_short_slices();
  engine_of_this_thread = this;
  for (;;) {
    if (should_be_aside()) step_aside();
    if (!polled_.is_empty()) spin_on_memory();
    const int longest_wait = deferral_.is_pending() ? static_cast<int>(kStepAside.count()) : -1;
    dispatch(should_be_aside() || !polled_.is_empty() ? 0 : longest_wait);
    service_deferred_if_old();
  }
}

// A program that is about to answer may need this core.
void Engine::spin_on_memory() {
  bool has_paid_off = false;
  Time give_up_at = now() + kLongestSpin;
  for (unsigned polls = 1; deferral_.peek() == nullptr; ++polls) {
    if (should_be_aside()) return;
    count_turn();
    const bool has_found_work = polled_.poll();
    count_turn();
    has_paid_off |= has_found_work;
    const Time time = now();
    if (has_found_work) give_up_at = time + kLongestSpin;
    if (time >= give_up_at) break;
    if (polls % kIdlePollsPerLook == 0) dispatch(0);
    if (!has_found_work) share_core();
  }
  spins_in_vain_ = has_paid_off ? 0 : std::min(spins_in_vain_ + 1, kMostSpinsInVain);
  chances_until_spin_ = (1U << spins_in_vain_) / 2;
  polled_.drop_all();
}

bool Engine::should_be_aside() const { return spun_ || postponed_lately_ || unlisted_ != nullptr; }

void Engine::step_aside() {
  std::unique_lock lock{mutex_};
  aside_ = true;
  while (should_be_aside()) {
    spun_ = false;
    postponed_lately_ = false;
    const bool is_needed = needed_.wait_for(lock, kStepAside, [this] { return !aside_; });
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
  aside_ = false;
}

[[gnu::noinline]] void Engine::dispatch(int timeout_ms) {
  std::array<epoll_event, 32> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  count_turn();
  for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
    if (event.data.ptr == &doorbell_) {
      // A poller must pass on a call that is meant for the engine's thread.
      const bool is_for_the_thread =
          engine_of_this_thread != this && !aside_ && (postponed_lately_ || !polled_.is_empty());
      if (service_some_of(woken_) || is_for_the_thread) ring();
    } else if (event.data.ptr == &timers_) {
      service_due();
    } else {
      auto* slot = static_cast<Slot*>(event.data.ptr);
      const unsigned in_a_row = focus.slot == slot ? focus.events + 1 : 1;
      focus.slot = slot;
      focus.events = std::min(in_a_row, kEventsBeforeFocusing);
      slot->service((event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0);
    }
  }
  count_turn();
}

[[gnu::noinline]] bool Engine::service_some_of(std::vector<Slot*>& slots) {
  std::array<Slot*, 32> taken;
  std::unique_lock lock{mutex_};
  const auto count = std::min(std::ssize(taken), std::ssize(slots));
  std::copy_n(slots.begin(), count, taken.begin());
  slots.erase(slots.begin(), slots.begin() + count);
  const bool has_more = !slots.empty();
  has_postponed_ = !postponed_.empty();
  lock.unlock();
  for (Slot* slot : std::span{taken}.first(count)) slot->service(false);
  return has_more;
}

void Engine::service_due() {
  const Time time = now();
  std::unique_lock lock{mutex_};
  while (Slot* slot = timers_.take_due(time)) {
    lock.unlock();
    slot->service(false);
    lock.lock();
  }
}

std::vector<std::shared_ptr<Watcher>> Engine::watchers() {
  const std::scoped_lock lock{mutex_};
  std::vector<std::shared_ptr<Watcher>> all;
  for (const Slot& slot : slots_) {
    if (slot.watcher) all.push_back(slot.watcher);
  }
  return all;
}

void Engine::wait_until_empty(Time deadline) {
  std::unique_lock lock{mutex_};
  emptied_.wait_until(lock, deadline, [this] { return spare_.size() == slots_.size(); });
}

// A child must not keep its parent's ports bound or its connections open. The descriptors stay
// taken, by a socket that leads nowhere, since the objects that own them are still there.
void Engine::disown() {
  disowned_ = true;
  const Descriptor nowhere{::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  for (const Slot& slot : slots_) {
    if (slot.fd >= 0) ::dup3(nowhere.get(), slot.fd, O_CLOEXEC);
  }
  for (Descriptor* own : {&epoll_, &doorbell_, &timers_.descriptor()}) *own = Descriptor{};
}

}  // namespace iwarp::progress
