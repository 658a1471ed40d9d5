// The adapter without a network: its profile, and the tables that its objects share.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <unordered_map>

#include "iwarp/work.hpp"
#include "transport/core/memory/stag_table.hpp"
#include "transport/core/profile.hpp"
#include "transport/progress/scheduler.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::core {

class QueuePair;
struct Context;

class Device {
 public:
  // 24 bits wide, as on InfiniBand, where 0 and 1 are the management queue pairs.
  static constexpr std::uint32_t kLowestNumber = 2;
  static constexpr std::uint32_t kHighestNumber = (1U << 24) - 1;

  explicit Device(const Profile& profile,
                  progress::Scheduler& scheduler = progress::engine_scheduler(),
                  std::uint32_t first_number = kLowestNumber)
      : profile_{profile}, scheduler_{scheduler}, next_number_{first_number} {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const Profile& profile() const { return profile_; }
  progress::Scheduler& scheduler() const { return scheduler_; }
  StagTable& stags() { return stags_; }
  std::atomic<std::uint64_t>& locked_pages() { return locked_pages_; }

  // Gives it the next number that is not in use. Throws if the table is full.
  std::uint32_t add(std::weak_ptr<QueuePair> queue_pair);
  void remove(std::uint32_t number);
  // Null if there is none.
  std::shared_ptr<QueuePair> find(std::uint32_t number);
  std::size_t queue_pair_count();
  // By number, which one that is being made does not know yet.
  std::map<std::uint32_t, std::shared_ptr<QueuePair>> queue_pairs();

  // What a fault makes of the queue pair's next request. Called with that one's lock held.
  Status chosen_status(const Context& context, bool is_receive) {
    if (!chooses_statuses_.load(std::memory_order_relaxed)) [[likely]] {
      return Status::success;
    }
    return choose_status(context, is_receive);
  }

  // One that was connected by hand has been reset or destroyed. Called with no lock held.
  virtual void disconnected(std::uint32_t /*number*/) {}

 protected:
  // It may be in use. Called with no lock held.
  virtual std::uint32_t propose_number();
  virtual Status choose_status(const Context& /*context*/, bool /*is_receive*/) {
    return Status::success;
  }

  std::atomic<bool> chooses_statuses_{false};

 private:
  const Profile& profile_;
  progress::Scheduler& scheduler_;
  StagTable stags_;
  std::atomic<std::uint64_t> locked_pages_{0};

  ForkSafeMutex mutex_{ForkStage::tables};
  std::unordered_map<std::uint32_t, std::weak_ptr<QueuePair>> queue_pairs_;
  std::uint32_t next_number_;
};

// A protection domain.
class Domain {
 public:
  explicit Domain(std::shared_ptr<Device> device) : device_{std::move(device)} {}

  Device& device() const { return *device_; }
  const std::shared_ptr<Device>& shared_device() const { return device_; }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace iwarp::core
