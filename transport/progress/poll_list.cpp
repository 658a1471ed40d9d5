#include "transport/progress/poll_list.hpp"

#include <algorithm>
#include <utility>

namespace iwarp::progress {
namespace {

// Looking at more would take longer than a system call.
constexpr std::size_t kMostPolled = 64;

}  // namespace

bool PollList::add(std::shared_ptr<Pollable> pollable) {
  const std::scoped_lock lock{added_mutex_};
  if (size_ == kMostPolled) return false;
  added_.push_back({std::move(pollable)});
  ++size_;
  has_added_ = true;
  return true;
}

[[gnu::noinline]] void PollList::take_added() {
  const std::scoped_lock lock{added_mutex_};
  std::ranges::move(added_, std::back_inserter(entries_));
  added_.clear();
  has_added_ = false;
}

bool PollList::poll() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock) return false;
  if (has_added_.load(std::memory_order_relaxed)) take_added();
  bool has_found_work = false;
  for (Entry& entry : entries_) {
    if (entry.pollable->poll()) has_found_work = entry.has_had_work = true;
  }
  return has_found_work;
}

[[gnu::noinline]] void PollList::drop_idle() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (lock) drop_if_idle();
}

void PollList::drop_all() {
  const std::scoped_lock lock{mutex_};
  take_added();
  for (Entry& entry : entries_) entry.has_had_work = false;
  drop_if_idle();
}

void PollList::drop_if_idle() {
  for (Entry& entry : entries_) {
    if (!std::exchange(entry.has_had_work, false))
      std::exchange(entry.pollable, {})->stop_polling();
  }
  size_ -= std::erase_if(entries_, [](const Entry& entry) { return !entry.pollable; });
}

}  // namespace iwarp::progress
