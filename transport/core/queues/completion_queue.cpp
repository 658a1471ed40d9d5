#include "transport/core/queues/completion_queue.hpp"

#include <algorithm>

#include "transport/core/limits.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {
namespace {

// A program that drains its queue sees one empty poll, and one that spins sees many.
constexpr std::uint32_t kEmptyPollsOfASpinner = 4;
// The longest that a busy thread takes from one check to the next.
constexpr std::chrono::microseconds kBusyFinds{800};

std::size_t checked_depth(std::size_t depth) {
  if (depth < 1 || depth > kMaxCompletions) {
    throw_error(EINVAL,
                "a completion queue's depth must be from 1 to " + std::to_string(kMaxCompletions));
  }
  return depth;
}

}  // namespace

CompletionQueue::CompletionQueue(std::size_t depth, Callbacks callbacks)
    : callbacks_{std::move(callbacks)}, depth_{checked_depth(depth)}, entries_{depth} {}

CompletionQueue::~CompletionQueue() {
  for (; !entries_.empty(); entries_.pop_front()) drop_if_discarded(entries_.front());
}

void CompletionQueue::look_for_more() {
  const std::uint32_t empty_polls =
      std::min(empty_polls_.load(std::memory_order_relaxed) + 1, kEmptyPollsOfASpinner);
  empty_polls_.store(empty_polls, std::memory_order_relaxed);
  const bool is_spinning = empty_polls == kEmptyPollsOfASpinner;
  progress::poll(engines(), is_spinning);
  if (is_spinning && empty_.load(std::memory_order_relaxed)) progress::share_core();
}

// A thread whose polls all succeed is as busy as a spinner. The engine's thread would only compete
// with it for the locks, and with the peer for a core.
void CompletionQueue::after_finding() {
  if (hands_over_.load(std::memory_order_relaxed)) {
    hands_over_.store(false, std::memory_order_relaxed);
    finds_.store(0, std::memory_order_relaxed);
    return progress::stop_spinning();
  }
  const progress::Time time = progress::now();
  if (time - checked_at_.load(std::memory_order_relaxed) < kBusyFinds)
    progress::take_over(engines());
  checked_at_.store(time, std::memory_order_relaxed);
}

bool CompletionQueue::wait(progress::Time deadline) {
  finds_.store(0, std::memory_order_relaxed);
  progress::stop_spinning();
  std::unique_lock lock{mutex_};
  ++sleepers_;
  const bool is_ready = ready_.wait_until(lock, deadline, [this] { return waiting_ != 0; });
  --sleepers_;
  return is_ready;
}

void CompletionQueue::arm(bool solicited_only) {
  empty_polls_.store(0, std::memory_order_relaxed);
  finds_.store(0, std::memory_order_relaxed);
  const std::scoped_lock lock{mutex_};
  armed_ = std::max(armed_, solicited_only ? Armed::for_solicited : Armed::for_any);
}

void CompletionQueue::resize(std::size_t depth) {
  const std::scoped_lock lock{mutex_};
  if (checked_depth(depth) < waiting_) {
    throw_error(EINVAL, "more completions are waiting than the new depth holds");
  }
  set_capacity(depth);
  depth_ = depth;
}

void CompletionQueue::set_capacity(std::size_t capacity) {
  Fifo<Entry> kept{capacity};
  for (; !entries_.empty(); entries_.pop_front()) {
    if (!drop_if_discarded(entries_.front())) kept.push_back() = entries_.front();
  }
  entries_ = std::move(kept);
}

[[gnu::noinline]] bool CompletionQueue::make_room() {
  if (overflowed_) return false;
  if (waiting_ == depth_) {
    overflowed_ = true;
    if (callbacks_.overflowed) callbacks_.overflowed();
    return false;
  }
  // With the spare room, at least half are discarded ones when it is next full.
  set_capacity(2 * depth_);
  return true;
}

[[gnu::noinline]] void CompletionQueue::announce(const Completion& completion) {
  if (sleepers_ != 0) ready_.notify_all();
  const bool urgent = completion.solicited || completion.status != Status::success;
  if (armed_ == Armed::for_any || (armed_ == Armed::for_solicited && urgent)) {
    armed_ = Armed::no;
    if (callbacks_.notified) callbacks_.notified();
  }
}

void CompletionQueue::discard(std::unique_ptr<Account>& account) {
  const std::scoped_lock lock{mutex_};
  if (account->unpolled == 0) return;
  set_waiting(waiting_ - account->unpolled);
  account.release()->is_discarded = true;
}

void CompletionSource::discard(std::uint64_t retires) {
  auto fresh = std::make_unique<Account>();
  fresh->retired = retires;
  queue_->discard(account_);
  account_ = std::move(fresh);
}

}  // namespace iwarp::core
