#include "transport/device/queues/completion_queue.hpp"

#include <algorithm>
#include <thread>

#include "transport/device/limits.hpp"

namespace iwarp::device {
namespace {

// A program that drains its queue sees one empty poll, and one that spins sees many.
constexpr std::uint32_t kEmptyPollsOfASpinner = 4;
// A spinner may be waiting for a thread or a process that needs its core.
constexpr std::uint32_t kEmptyPollsPerYield = 64;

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

std::size_t CompletionQueue::poll(std::span<Completion> completions) {
  std::size_t count = take(completions);
  const EngineSet engines = engines_.load(std::memory_order_relaxed);
  if (count < completions.size()) {
    Progress::catch_up(engines);
    count += take(completions.subspan(count));
  }
  std::uint32_t empty_polls = 0;
  if (count == 0) {
    empty_polls = empty_polls_.load(std::memory_order_relaxed) + 1;
    Progress::poll(engines, empty_polls >= kEmptyPollsOfASpinner);
    count = take(completions);
    if (count == 0 && empty_polls % kEmptyPollsPerYield == 0) std::this_thread::yield();
  }
  empty_polls_.store(count == 0 ? empty_polls : 0, std::memory_order_relaxed);
  return count;
}

bool CompletionQueue::wait(std::chrono::steady_clock::time_point deadline) {
  Progress::stop_spinning();
  std::unique_lock lock{mutex_};
  return ready_.wait_until(lock, deadline, [this] { return !entries_.empty(); });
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
  ready_.notify_all();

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

std::size_t CompletionQueue::take(std::span<Completion> completions) {
  if (empty_.load(std::memory_order_acquire)) return 0;
  const std::scoped_lock lock{mutex_};
  const std::size_t count = std::min(completions.size(), entries_.size());
  for (Completion& completion : completions.first(count)) {
    const Entry& entry = entries_.front();
    completion = entry.completion;
    if (entry.unpolled != nullptr) entry.unpolled->fetch_sub(1, std::memory_order_relaxed);
    entries_.pop_front();
  }
  empty_.store(entries_.empty(), std::memory_order_release);
  return count;
}

}  // namespace iwarp::device
