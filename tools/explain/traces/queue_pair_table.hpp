// Follows the queue pairs of one process through the events of a trace.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "tools/explain/evidence/traced_queue_pair.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

class QueuePairTable {
 public:
  using Entry = std::shared_ptr<TracedQueuePair>;

  // Returns the queue pair that the event is about, or null. Any that it makes is added to `all`.
  Entry add(const Event& event, const std::shared_ptr<const Process>& process,
            std::vector<Entry>& all);
  bool empty() const { return by_number_.empty(); }
  // Forgets those that the predicate holds for.
  void forget_if(const auto& is_over) {
    std::erase_if(by_number_, [&](const auto& entry) { return is_over(*entry.second); });
  }

 private:
  Entry* find(const Event& event);

  // A number is unique only on its device.
  std::unordered_multimap<std::uint32_t, Entry> by_number_;
};

}  // namespace iwarp::tools
