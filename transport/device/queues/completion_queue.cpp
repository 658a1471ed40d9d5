#include "transport/device/queues/completion_queue.hpp"

#include <algorithm>

#include "transport/device/limits.hpp"

namespace iwarp::device {
namespace {

// A program that drains its queue sees one empty poll, and one that spins sees many.
constexpr std::uint32_t kEmptyPollsOfASpinner = 4;

std::size_t checked_depth(std::size_t depth) {
  if (depth < 1 || depth > kMaxCompletions) {
    throw_error(EINVAL,
                "a completion queue's depth must be from 1 to " + std::to_string(kMaxCompletions));
  }
  return depth;
}

}  // namespace

CompletionQueue::CompletionQueue(std::size_t depth, Callbacks callbacks)
    : callbacks_{std::move(callbacks)}, entries_{checked_depth(depth)} {}

void CompletionQueue::look_for_more() {
  const std::uint32_t empty_polls =
      std::min(empty_polls_.load(std::memory_order_relaxed) + 1, kEmptyPollsOfASpinner);
  empty_polls_.store(empty_polls, std::memory_order_relaxed);
  const bool is_spinning = empty_polls == kEmptyPollsOfASpinner;
  Progress::poll(engines(), is_spinning);
  if (is_spinning && empty_.load(std::memory_order_relaxed)) Progress::share_core();
}

bool CompletionQueue::wait(std::chrono::steady_clock::time_point deadline) {
  Progress::stop_spinning();
  std::unique_lock lock{mutex_};
  ++sleepers_;
  const bool is_ready = ready_.wait_until(lock, deadline, [this] { return !entries_.empty(); });
  --sleepers_;
  return is_ready;
}

void CompletionQueue::arm(bool solicited_only) {
  empty_polls_.store(0, std::memory_order_relaxed);
  const std::scoped_lock lock{mutex_};
  armed_ = std::max(armed_, solicited_only ? Armed::for_solicited : Armed::for_any);
}

void CompletionQueue::resize(std::size_t depth) {
  const std::scoped_lock lock{mutex_};
  if (checked_depth(depth) < entries_.size()) {
    throw_error(EINVAL, "more completions are waiting than the new depth holds");
  }
  entries_.set_capacity(depth);
}

bool CompletionQueue::push(const Completion& completion, std::atomic<std::uint32_t>* unpolled) {
  const std::scoped_lock lock{mutex_};
  if (overflowed_) return false;
  if (entries_.full()) {
    overflowed_ = true;
    if (callbacks_.overflowed) callbacks_.overflowed();
    return false;
  }
  if (unpolled != nullptr) unpolled->fetch_add(1, std::memory_order_relaxed);
  entries_.push_back({completion, unpolled});
  empty_.store(false, std::memory_order_release);
  if (sleepers_ != 0) ready_.notify_all();

  const bool urgent = completion.solicited || completion.status != Status::success;
  if (armed_ == Armed::for_any || (armed_ == Armed::for_solicited && urgent)) {
    armed_ = Armed::no;
    if (callbacks_.notified) callbacks_.notified();
  }
  return true;
}

void CompletionQueue::forget(std::uint32_t queue_pair) {
  const std::scoped_lock lock{mutex_};
  const auto is_its = [queue_pair](const Entry& entry) {
    return entry.completion.queue_pair == queue_pair;
  };
  entries_.erase(std::ranges::remove_if(entries_, is_its).begin(), entries_.end());
  empty_.store(entries_.empty(), std::memory_order_release);
}

}  // namespace iwarp::device
