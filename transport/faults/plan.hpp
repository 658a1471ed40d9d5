// The faults of one device, and which connection, request or call gets which. Any thread may call
// it, but only one at a time may add. It takes no lock, and a fault stays as long as the plan.
#pragma once

#include <atomic>
#include <forward_list>
#include <span>
#include <string>
#include <vector>

#include "transport/faults/outage.hpp"

namespace iwarp::faults {

class Plan {
 public:
  // Throws std::invalid_argument.
  explicit Plan(std::span<const std::string> specs);

  const Fault& add(Fault fault);

  // Whether there are none but those that acted at once.
  bool is_empty() const { return first_.load(std::memory_order_acquire) == nullptr; }
  bool fails(Verb verb) const;
  bool chooses_statuses() const;
  bool has_outages() const { return has_outages_; }
  Outage& outage() { return outage_; }

  std::uint64_t number_next_connection() { return ++connections_; }
  // Those that wait for something to happen to it.
  std::vector<const Fault*> for_connection(std::uint64_t number, const Target& target) const;
  // These two count the call or the request. Null if it is to go ahead.
  const Fault* for_next_call(Verb verb, const Target& target = {});
  const Fault* for_next_request(WorkQueue queue, const Target& target);
  // Those that the device's own clock triggers.
  std::vector<const Fault*> for_the_device() const;

 private:
  struct Entry {
    explicit Entry(Fault added) : fault{std::move(added)} {}

    Fault fault;
    std::atomic<std::uint64_t> selected{0};  // calls or requests, so far
    std::atomic<Entry*> next{nullptr};
  };

  template <typename Visit>
  void for_each(Visit visit) const;
  template <typename Kind>
  const Fault* for_next(Kind kind, const Target& target);

  std::forward_list<Entry> entries_;    // only owns them
  std::atomic<Entry*> first_{nullptr};  // those that last, in order
  Entry* last_ = nullptr;
  std::uint64_t added_ = 0;
  std::atomic<bool> has_outages_{false};
  Outage outage_;
  std::atomic<std::uint64_t> connections_{0};
};

}  // namespace iwarp::faults
