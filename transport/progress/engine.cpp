#include "transport/progress/engine.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <span>

#include "transport/system/descriptor_room.hpp"

namespace iwarp::progress {
namespace {

constexpr std::uint32_t kSocketEvents = EPOLLIN | EPOLLOUT | EPOLLRDHUP;

bool try_add_to_epoll(const Descriptor& epoll, int fd, std::uint32_t events, void* source) {
  epoll_event event{.events = events | EPOLLET, .data = {.ptr = source}};
  return ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event) == 0;
}

void add_to_epoll(const Descriptor& epoll, int fd, std::uint32_t events, void* source) {
  if (!try_add_to_epoll(epoll, fd, events, source)) throw_error(errno, "epoll_ctl");
}

}  // namespace

Engine::Engine(unsigned index)
    : index_{index},
      epoll_{lasting_descriptor(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")},
      doorbell_{lasting_descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")} {
  // Being edge-triggered, neither needs to be read.
  add_to_epoll(epoll_, doorbell_.get(), EPOLLIN, &doorbell_);
  add_to_epoll(epoll_, timers_.descriptor().get(), EPOLLIN, &timers_);
  start_thread();
}

Slot& Engine::add(std::shared_ptr<EventHandler> event_handler) {
  const std::scoped_lock lock{mutex_};
  if (spare_.empty()) spare_.push_back(&slots_.emplace_back(*this));
  Slot& slot = *spare_.back();
  spare_.pop_back();
  const std::scoped_lock slot_lock{slot.mutex};
  slot.event_handler = std::move(event_handler);
  return slot;
}

void Engine::remove(Slot& slot) {
  if (is_inherited_) return;
  std::shared_ptr<EventHandler> leaving;  // destroyed outside the locks
  const std::scoped_lock lock{mutex_};
  const std::scoped_lock slot_lock{slot.mutex};
  leaving.swap(slot.event_handler);
  slot.fd = -1;
  if (unlisted_ == &slot) unlisted_ = nullptr;
  spare_.push_back(&slot);
  if (spare_.size() == slots_.size()) emptied_.notify_all();
}

void Engine::set_socket(Slot& slot, int fd) {
  if (is_inherited_) return;
  if (fd >= 0) add_to_epoll(epoll_, fd, kSocketEvents, &slot);
  const std::scoped_lock lock{mutex_};
  slot.fd = fd;
  if (unlisted_ == &slot) unlisted_ = nullptr;
}

bool Engine::try_to_listen(int fd, Slot& slot) {
  return try_add_to_epoll(epoll_, fd, kSocketEvents, &slot);
}

void Engine::move_deadline(Slot& slot, std::optional<Time> from, std::optional<Time> to) {
  if (is_inherited_) return;
  const std::scoped_lock lock{mutex_};
  timers_.move(slot, from, to);
}

void Engine::ring() const { ::eventfd_write(doorbell_.get(), 1); }

void Engine::wake(Slot& slot) {
  if (is_inherited_) return;
  const std::scoped_lock lock{mutex_};
  if (woken_.empty()) ring();
  woken_.push_back(&slot);
}

// The thread keeps the time for these by parking, which costs far less than a timer each.
void Engine::wake_later(Slot& slot) {
  if (is_inherited_) return;
  const std::scoped_lock lock{mutex_};
  postponed_.push_back(&slot);
  has_postponed_ = true;
  if (!postponed_lately_.exchange(true) && !is_parked_) ring();
}

void Engine::wake_all() {
  const std::scoped_lock lock{mutex_};
  for (Slot& slot : slots_) woken_.push_back(&slot);
  ring();
}

[[gnu::noinline]] void Engine::dispatch(int timeout_ms) {
  std::array<epoll_event, 32> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  count_turn();
  for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
    if (event.data.ptr == &doorbell_) {
      // A poller must pass on a call that is meant for the engine's thread.
      const bool is_for_the_thread =
          of_this_thread_ != this && !is_parked_ && (postponed_lately_ || !polled_.is_empty());
      if (service_some_of(woken_) || is_for_the_thread) ring();
    } else if (event.data.ptr == &timers_) {
      service_due();
    } else {
      auto* slot = static_cast<Slot*>(event.data.ptr);
      note_event(*slot);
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

std::vector<std::shared_ptr<EventHandler>> Engine::event_handlers() {
  const std::scoped_lock lock{mutex_};
  std::vector<std::shared_ptr<EventHandler>> all;
  for (const Slot& slot : slots_) {
    if (slot.event_handler) all.push_back(slot.event_handler);
  }
  return all;
}

void Engine::wait_until_empty(Time deadline) {
  std::unique_lock lock{mutex_};
  emptied_.wait_until(lock, deadline, [this] { return spare_.size() == slots_.size(); });
}

// A child must not keep its parent's ports bound or its connections open. The descriptors stay
// taken, by a socket that leads nowhere, since the objects that own them are still there.
void Engine::detach_in_child() {
  is_inherited_ = true;
  const Descriptor nowhere{::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  for (const Slot& slot : slots_) {
    if (slot.fd >= 0) ::dup3(nowhere.get(), slot.fd, O_CLOEXEC);
  }
  for (Descriptor* own : {&epoll_, &doorbell_, &timers_.descriptor()}) *own = Descriptor{};
}

}  // namespace iwarp::progress
