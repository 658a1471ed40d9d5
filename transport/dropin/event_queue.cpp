#include "transport/dropin/event_queue.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

#include "trace/call_events.hpp"
#include "transport/device/progress.hpp"
#include "transport/dropin/front.hpp"

namespace iwarp::dropin {

Readiness::Readiness() : fd_{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")} {
  sem_init(&wakeups_, 0, 0);
}

int Readiness::wait(const char* call) {
  if (raised_) return 0;
  {
    const std::scoped_lock lock{mutex_};
    if (is_non_blocking()) return EAGAIN;
  }
  device::Progress::stop_spinning();

  struct Waiter {
    std::atomic<int>& count;
    ~Waiter() { --count; }
  };
  trace::Wait traced{call};
  ++waiters_;
  const Waiter waiter{waiters_};
  // Unlike poll(), and like the read() of a real channel, sem_wait() obeys SA_RESTART.
  while (!raised_) {
    if (sem_wait(&wakeups_) != 0) return traced.ends_with(errno);
  }
  return traced.ends_with(0);
}

Descriptor Readiness::release_descriptor() {
  const std::scoped_lock lock{mutex_};
  was_non_blocking_ = is_non_blocking();
  return std::move(fd_);
}

bool Readiness::is_non_blocking() const {
  return fd_ ? (::fcntl(fd(), F_GETFL) & O_NONBLOCK) != 0 : was_non_blocking_;
}

void Readiness::raise() {
  raised_ = true;
  // Written for every event, for the sake of edge-triggered epoll.
  if (fd_) ::eventfd_write(fd(), 1);
  if (waiters_ != 0) sem_post(&wakeups_);
}

void Readiness::lower() {
  const CancellationOff off;
  raised_ = false;
  if (!fd_) return;
  // It must not block even if the program, or a forked child, has read the descriptor itself.
  eventfd_t count = 0;
  const iovec into{&count, sizeof count};
  if (::preadv2(fd(), &into, 1, -1, RWF_NOWAIT) < 0 && errno != EAGAIN)
    ::eventfd_read(fd(), &count);
}

}  // namespace iwarp::dropin
