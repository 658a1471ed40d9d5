#include "transport/core/device.hpp"

#include "transport/core/limits.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {

std::uint32_t Device::add(std::weak_ptr<QueuePair> queue_pair) {
  for (;;) {
    const std::uint32_t number = propose_number();
    const std::scoped_lock lock{mutex_};
    if (queue_pairs_.size() == kMaxQueuePairs) {
      throw_error(ENOMEM,
                  "the device already has " + std::to_string(kMaxQueuePairs) + " queue pairs");
    }
    const auto [entry, is_free] = queue_pairs_.try_emplace(number);
    if (!is_free) continue;
    entry->second = std::move(queue_pair);
    return number;
  }
}

std::uint32_t Device::propose_number() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(next_number_,
                       next_number_ == kHighestNumber ? kLowestNumber : next_number_ + 1);
}

std::size_t Device::queue_pair_count() {
  const std::scoped_lock lock{mutex_};
  return queue_pairs_.size();
}

std::map<std::uint32_t, std::shared_ptr<QueuePair>> Device::queue_pairs() {
  std::map<std::uint32_t, std::shared_ptr<QueuePair>> all;
  const std::scoped_lock lock{mutex_};
  for (const auto& [number, weak] : queue_pairs_) {
    if (auto queue_pair = weak.lock()) all.emplace(number, std::move(queue_pair));
  }
  return all;
}

void Device::remove(std::uint32_t number) {
  const std::scoped_lock lock{mutex_};
  queue_pairs_.erase(number);
}

std::shared_ptr<QueuePair> Device::find(std::uint32_t number) {
  const std::scoped_lock lock{mutex_};
  const auto found = queue_pairs_.find(number);
  return found == queue_pairs_.end() ? nullptr : found->second.lock();
}

}  // namespace iwarp::core
