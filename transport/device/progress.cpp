#include "transport/device/progress.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "trace/unload.hpp"

namespace iwarp::device {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kDoorbellToken = 0;
constexpr std::uint64_t kTimerToken = 1;

// If a spinner stops without a word, the network waits at most twice this for the thread.
constexpr milliseconds kStepAside{1};
// How long an exiting process waits for its peers to finish closing.
constexpr milliseconds kExitLinger{1000};

// The engine is never destroyed: its thread, and the program's, may run until the very end.
std::atomic<Progress*> current{nullptr};
std::mutex creation_mutex;

void add_to_epoll(const Descriptor& epoll, int fd, std::uint32_t events, std::uint64_t token) {
  epoll_event event{.events = events | EPOLLET, .data = {.u64 = token}};
  checked(::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

// A new thread inherits the mask, and the program's signals are none of the engine's business.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void Waker::wake() const {
  if (progress_ == nullptr || progress_->disowned_) return;
  const std::scoped_lock lock{progress_->mutex_};
  if (progress_->woken_.empty()) ::eventfd_write(progress_->doorbell_.get(), 1);
  progress_->woken_.push_back(token_);
}

void Watch::start(std::shared_ptr<Watcher> watcher) {
  Progress& progress = Progress::instance();
  const std::scoped_lock lock{progress.mutex_};
  waker_ = Waker{&progress, ++progress.last_token_};
  progress.entries_[waker_.token_].watcher = std::move(watcher);
}

void Watch::stop() {
  set_deadline(std::nullopt);
  Progress* progress = std::exchange(waker_.progress_, nullptr);
  if (progress == nullptr) return;
  decltype(progress->entries_)::node_type entry;  // destroyed outside the lock
  const std::scoped_lock lock{progress->mutex_};
  entry = progress->entries_.extract(waker_.token_);
  if (progress->entries_.empty()) progress->emptied_.notify_all();
}

void Watch::set_socket(int fd) {
  Progress* progress = waker_.progress_;
  if (progress == nullptr || progress->disowned_) return;
  if (fd >= 0) add_to_epoll(progress->epoll_, fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP, waker_.token_);
  const std::scoped_lock lock{progress->mutex_};
  progress->entries_.at(waker_.token_).fd = fd;
}

void Watch::set_deadline(std::optional<cm::Time> deadline) {
  Progress* progress = waker_.progress_;
  if (deadline == deadline_ || progress == nullptr || progress->disowned_) return;
  const std::scoped_lock lock{progress->mutex_};
  if (deadline_) progress->deadlines_.erase({*deadline_, waker_.token_});
  deadline_ = deadline;
  if (deadline) progress->deadlines_.emplace(*deadline, waker_.token_);
  progress->arm_timer();
}

Progress::Progress()
    : epoll_{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")},
      doorbell_{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")},
      timer_{checked(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")},
      last_token_{kTimerToken} {
  // Being edge-triggered, neither needs to be read.
  add_to_epoll(epoll_, doorbell_.get(), EPOLLIN, kDoorbellToken);
  add_to_epoll(epoll_, timer_.get(), EPOLLIN, kTimerToken);
  const SignalsBlocked blocked;
  std::thread{[this] { run(); }}.detach();
}

Progress& Progress::instance() {
  if (Progress* progress = current.load()) return *progress;
  install_process_hooks();
  const std::scoped_lock lock{creation_mutex};
  if (current.load() == nullptr) current = new Progress;
  return *current.load();
}

void Progress::install_process_hooks() {
  static std::once_flag once;
  std::call_once(once, register_hooks);
}

void Progress::register_hooks() {
  trace::before_unload([] {
    if (Progress* progress = current.load()) progress->wind_down_at_exit();
  });
  const auto before_fork = [] {
    creation_mutex.lock();
    if (Progress* progress = current.load()) progress->mutex_.lock();
  };
  const auto in_parent = [] {
    if (Progress* progress = current.load()) progress->mutex_.unlock();
    creation_mutex.unlock();
  };
  const auto in_child = [] {
    if (Progress* progress = current.exchange(nullptr)) {
      progress->disown();
      progress->mutex_.unlock();
    }
    creation_mutex.unlock();
  };
  ::pthread_atfork(before_fork, in_parent, in_child);
}

void Progress::poll(bool spinning) {
  Progress* progress = current.load(std::memory_order_acquire);
  if (progress == nullptr) return;
  if (spinning && !progress->spun_.load(std::memory_order_relaxed)) progress->spun_ = true;
  progress->dispatch(0);
}

void Progress::stop_spinning() {
  Progress* progress = current.load(std::memory_order_acquire);
  if (progress == nullptr || !(progress->spun_ || progress->aside_)) return;
  const std::scoped_lock lock{progress->mutex_};
  progress->spun_ = false;
  progress->aside_ = false;
  progress->needed_.notify_one();
}

void Progress::wake_all() {
  Progress& progress = instance();
  const std::scoped_lock lock{progress.mutex_};
  for (const auto& [token, entry] : progress.entries_) progress.woken_.push_back(token);
  ::eventfd_write(progress.doorbell_.get(), 1);
}

void Progress::run() {
  ::pthread_setname_np(::pthread_self(), "iwarp-progress");
  for (;;) {
    dispatch(-1);
    if (spun_) step_aside();
  }
}

void Progress::step_aside() {
  std::unique_lock lock{mutex_};
  aside_ = true;
  while (spun_.exchange(false) && !needed_.wait_for(lock, kStepAside, [this] { return !aside_; })) {
  }
  aside_ = false;
}

void Progress::dispatch(int timeout_ms) {
  std::array<epoll_event, 32> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
    if (event.data.u64 == kDoorbellToken) {
      service_woken();
    } else if (event.data.u64 == kTimerToken) {
      service_due();
    } else {
      service(event.data.u64, (event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0);
    }
  }
}

void Progress::service(std::uint64_t token, bool hung_up) {
  std::unique_lock lock{mutex_};
  const auto found = entries_.find(token);
  if (found == entries_.end()) return;
  const std::shared_ptr<Watcher> watcher = found->second.watcher;
  lock.unlock();
  watcher->service(hung_up);
}

void Progress::service_woken() {
  // Only those that are there now, so that a busy connection cannot keep the others waiting.
  std::array<std::uint64_t, 32> tokens;
  std::unique_lock lock{mutex_};
  const auto count = std::min(std::ssize(tokens), std::ssize(woken_));
  std::copy_n(woken_.begin(), count, tokens.begin());
  woken_.erase(woken_.begin(), woken_.begin() + count);
  if (!woken_.empty()) ::eventfd_write(doorbell_.get(), 1);
  lock.unlock();
  for (const std::uint64_t token : std::span{tokens}.first(count)) service(token, false);
}

void Progress::service_due() {
  const cm::Time now = Clock::now();
  std::unique_lock lock{mutex_};
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    const std::uint64_t token = deadlines_.extract(deadlines_.begin()).value().second;
    lock.unlock();
    service(token, false);
    lock.lock();
  }
  timer_fires_.reset();
  arm_timer();
}

// A timer that is set too early stays so: firing once in vain is cheaper than moving it often.
void Progress::arm_timer() {
  if (deadlines_.empty() || (timer_fires_ && *timer_fires_ <= deadlines_.begin()->first)) return;
  timer_fires_ = deadlines_.begin()->first;
  const std::chrono::nanoseconds when = timer_fires_->time_since_epoch();
  const itimerspec setting{
      .it_value = {when.count() / std::nano::den, when.count() % std::nano::den}};
  ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

// exit() may come from a signal handler, in a thread that holds one of our locks. So another thread
// does the work, and this one waits for it only so long.
void Progress::wind_down_at_exit() {
  std::packaged_task<void()> task{[this] { wind_down(); }};
  const std::future<void> done = task.get_future();
  try {
    const SignalsBlocked blocked;
    std::thread{std::move(task)}.detach();
  } catch (const std::system_error&) {
    return;  // the kernel closes the sockets
  }
  done.wait_for(2 * kExitLinger);
}

// Left to the kernel, a socket with unread input would be reset and lose what it has yet to send.
void Progress::wind_down() {
  stop_spinning();
  for (const bool last_call : {false, true}) {
    std::vector<std::shared_ptr<Watcher>> watchers;
    {
      std::unique_lock lock{mutex_};
      if (last_call) emptied_.wait_for(lock, kExitLinger, [this] { return entries_.empty(); });
      for (const auto& [token, entry] : entries_) watchers.push_back(entry.watcher);
    }
    for (const auto& watcher : watchers) watcher->wind_down(last_call);
  }
}

// A child must not keep its parent's ports bound or its connections open. The descriptors stay
// taken, by a socket that leads nowhere, since the objects that own them are still there.
void Progress::disown() {
  disowned_ = true;
  const Descriptor nowhere{::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  for (const auto& [token, entry] : entries_) {
    if (entry.fd >= 0) ::dup3(nowhere.get(), entry.fd, O_CLOEXEC);
  }
  for (Descriptor* own : {&epoll_, &doorbell_, &timer_}) *own = Descriptor{};
}

}  // namespace iwarp::device
