#include "transport/dropin/event_queue.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

#include <utility>

#include "trace/call_events.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/progress/progress.hpp"
#include "transport/progress/scheduler.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::dropin {
namespace {

constinit thread_local bool waited_without_sleeping = false;
// One spin often brings two events, on two channels: the answer, and the acknowledgement with it.
constinit thread_local bool spun_last_time = false;

constinit thread_local bool is_spinning = false;

constexpr std::chrono::milliseconds kLongestDelay{1};

struct Counted {
  explicit Counted(std::atomic<int>& counter) : count{counter} { ++count; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count; }

  std::atomic<int>& count;
};

}  // namespace

Readiness::Readiness(std::chrono::microseconds longest_spin)
    : spin_{longest_spin}, fd_{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")} {
  fd_.show();
  sem_init(&wakeups_, 0, 0);
}

bool Readiness::expects_to_spin() { return std::exchange(waited_without_sleeping, false); }

int Readiness::wait(const char* call) {
  waited_without_sleeping = std::exchange(spun_last_time, false) || spun_here_last_time_;
  if (raised_) return 0;
  waited_without_sleeping = spun_here_last_time_ = false;
  {
    const std::scoped_lock lock{mutex_};
    if (is_non_blocking()) return EAGAIN;
  }
  trace::Wait traced{call};
  const Counted waiter{waiters_};
  pthread_testcancel();
  if (const int result = spin(); result != EAGAIN) return traced.ends_with(result);

  const Counted sleeper{sleepers_};
  // Unlike poll(), and like the read() of a real channel, sem_wait() obeys SA_RESTART.
  while (!raised_) {
    if (sem_wait(&wakeups_) != 0) return traced.ends_with(errno);
  }
  return traced.ends_with(0);
}

// While events come close together, the waiting thread does the I/O itself.
int Readiness::spin() {
  const CancellationOff off;
  if (!spin_.is_due()) {
    progress::stop_spinning();
    return EAGAIN;
  }
  // A handler that ran now could not interrupt the sleep that follows.
  const SignalsBlocked blocked;
  count_spinner(1);
  progress::catch_up(progress::kAllEngines);
  spin_.until([this] {
    if (!raised_) progress::poll(progress::kAllEngines, true);
    if (!raised_) progress::share_core();
    return raised_.load();
  });
  count_spinner(-1);
  if (raised_) {
    waited_without_sleeping = spun_last_time = spun_here_last_time_ = true;
    return 0;
  }
  progress::stop_spinning();
  return blocked.hides_an_interruption() ? EINTR : EAGAIN;
}

void Readiness::count_spinner(int change) {
  const std::scoped_lock lock{mutex_};
  spinners_ += change;
  is_spinning = change > 0;
}

Descriptor Readiness::release_descriptor() {
  // In a forked child, the lock may be held by a thread that is not there.
  std::unique_lock lock{mutex_, std::defer_lock};
  if (generation_ == fork_generation()) lock.lock();
  was_non_blocking_ = is_non_blocking();
  return std::move(fd_);
}

bool Readiness::is_non_blocking() const {
  return fd_ ? (::fcntl(fd(), F_GETFL) & O_NONBLOCK) != 0 : was_non_blocking_;
}

void Readiness::raise() {
  // A spinner takes the first event before anybody could have looked at the descriptor.
  if (!raised_.exchange(true) && spinners_ != 0) return;
  if (!is_readable_ && delays_descriptor()) return;
  make_readable();  // for every other, for the sake of edge-triggered epoll
}

// A thread that finds this event while it spins for another is likely to take this one next, and
// not to look at the descriptor. If it does not, the descriptor follows late, as an interrupt may.
bool Readiness::delays_descriptor() {
  if (!is_spinning || sleepers_ != 0 || events_taken_ < delays_from_) return false;
  if (is_delay_timed_) return true;
  std::weak_ptr<Readiness> weak = weak_from_this();
  if (weak.expired()) return false;
  progress::engine_scheduler().call_at(progress::now() + kLongestDelay,
                                       [weak = std::move(weak), taken = events_taken_] {
                                         const auto self = weak.lock();
                                         if (!self) return;
                                         const std::scoped_lock lock{self->mutex_};
                                         self->is_delay_timed_ = false;
                                         if (!self->raised_ || self->is_readable_) return;
                                         if (self->events_taken_ == taken)
                                           self->delays_from_ = 2 * taken;
                                         self->make_readable();
                                       });
  return is_delay_timed_ = true;
}

void Readiness::make_readable() {
  is_readable_ = true;
  if (fd_) ::eventfd_write(fd(), 1);
  if (sleepers_ != 0) sem_post(&wakeups_);
}

void Readiness::lower() {
  raised_ = false;
  ++events_taken_;
  if (!fd_ || !std::exchange(is_readable_, false)) return;
  const CancellationOff off;
  // It must not block even if the program, or a forked child, has read the descriptor itself.
  eventfd_t count = 0;
  const iovec into{&count, sizeof count};
  if (::preadv2(fd(), &into, 1, -1, RWF_NOWAIT) < 0 && errno != EAGAIN)
    ::eventfd_read(fd(), &count);
}

}  // namespace iwarp::dropin
