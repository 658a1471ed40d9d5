#include "transport/core/queues/receive_queue.hpp"

#include <algorithm>

#include "transport/system/descriptor.hpp"

namespace iwarp::core {

void check_queue_size(std::uint32_t depth, std::uint32_t max_slices) {
  if (depth > kMaxQueueDepth) {
    throw_error(EINVAL, "a queue holds at most " + std::to_string(kMaxQueueDepth) + " requests");
  }
  if (max_slices > kMaxSlices) {
    throw_error(EINVAL, "a request has at most " + std::to_string(kMaxSlices) + " slices");
  }
}

Receive::Receive(const ReceiveQueue& queue)
    : slices{std::make_unique<Slice[]>(queue.max_slices())} {}

ReceiveQueue::ReceiveQueue(std::shared_ptr<Domain> domain, std::uint32_t depth,
                           std::uint32_t max_slices, std::function<void()> ran_low)
    : domain_{std::move(domain)},
      depth_{depth},
      max_slices_{max_slices},
      ran_low_{ran_low ? std::make_unique<std::function<void()>>(std::move(ran_low)) : nullptr} {
  check_queue_size(depth, max_slices);
}

std::uint32_t ReceiveQueue::post(const ReceiveRequest& request) {
  const std::uint32_t capacity = checked_length(request.local, max_slices_);
  const std::scoped_lock lock{mutex_};
  if (count_ == entries_.size()) [[unlikely]] {
    if (count_ == depth_) throw_error(ENOMEM, "the receive queue is full");
    resize(depth_);
  }
  std::size_t index = oldest_ + count_++;
  if (index >= entries_.size()) index -= entries_.size();
  entries_[index] = {request.id, capacity, static_cast<std::uint32_t>(request.local.size())};
  copy_slices(request.local, slices_.data() + index * max_slices_);
  wake_next();
  return capacity;
}

void ReceiveQueue::check(std::span<const ReceiveRequest> requests) const {
  for (const ReceiveRequest& request : requests) checked_length(request.local, max_slices_);
  if (requests.size() + size() > depth())
    throw_error(ENOMEM, "the receive queue has no room for the whole batch");
}

void ReceiveQueue::wake_next() {
  if (waiters_.empty()) return;
  const Waiter& waiter = waiters_.front();
  waiters_.pop_front();
  waiter.wake();
}

void ReceiveQueue::withdraw(Waiter& waiter) {
  const std::scoped_lock lock{mutex_};
  if (waiter.is_linked()) waiters_.erase(waiters_.iterator_to(waiter));
  // It may have been woken for a receive that it now leaves to another.
  if (count_ != 0) wake_next();
}

bool ReceiveQueue::take(Receive& receive, Waiter& waiter, Channel* channel) {
  const std::scoped_lock lock{mutex_};
  if (count_ == 0) {
    if (channel == nullptr) return false;
    waiter.channel_ = channel;
    if (!waiter.is_linked()) waiters_.push_back(waiter);
    return false;
  }
  if (!waiters_.empty() && channel != nullptr && waiter.is_linked())
    waiters_.erase(waiters_.iterator_to(waiter));
  const Entry& entry = entries_[oldest_];
  const Slice* slices = slices_.data() + oldest_ * max_slices_;
  receive.id = entry.id;
  receive.capacity = entry.capacity;
  receive.slice_count = entry.slice_count;
  copy_slices({slices, entry.slice_count}, receive.slices.get());
  if (++oldest_ == entries_.size()) oldest_ = 0;
  if (--count_ < limit_) {
    limit_ = 0;
    if (ran_low_) (*ran_low_)();
  }
  return true;
}

void ReceiveQueue::modify(std::optional<std::uint32_t> depth, std::optional<std::uint32_t> limit) {
  const std::scoped_lock lock{mutex_};
  if (limit.value_or(limit_) > depth.value_or(depth_))
    throw_error(EINVAL, "the limit is above the depth of the queue");
  if (depth) resize(*depth);
  limit_ = limit.value_or(limit_);
}

[[gnu::noinline]] void ReceiveQueue::resize(std::uint32_t depth) {
  check_queue_size(depth, max_slices_);
  if (depth == 0 || depth < count_) throw_error(EINVAL, "that depth would not hold the receives");
  std::vector<Entry> entries(depth);
  std::vector<Slice> slices(std::size_t{depth} * max_slices_);
  for (std::size_t place = 0; place < count_; ++place) {
    const std::size_t index = (oldest_ + place) % entries_.size();
    entries[place] = entries_[index];
    std::copy_n(slices_.data() + index * max_slices_, max_slices_,
                slices.data() + place * max_slices_);
  }
  entries_ = std::move(entries);
  slices_ = std::move(slices);
  oldest_ = 0;
  depth_ = depth;
}

std::uint32_t ReceiveQueue::depth() const {
  const std::scoped_lock lock{mutex_};
  return depth_;
}

std::uint32_t ReceiveQueue::limit() const {
  const std::scoped_lock lock{mutex_};
  return limit_;
}

}  // namespace iwarp::core
