// The TCP connections of a capture, and the choice of those worth listing.
#pragma once

#include <cstdint>
#include <list>
#include <set>
#include <unordered_map>

#include "tools/explain/captures/flow.hpp"

namespace iwarp::tools::captures {

class FlowTable {
 public:
  explicit FlowTable(const std::set<std::uint16_t>& ports_asked_for)
      : ports_asked_for_{ports_asked_for} {}

  void add(const Packet& packet);
  void add(const Unreachable& message);

  // Those that are remembered, listed or not.
  const std::list<Flow>& flows() const { return flows_; }
  // The finished flows that are to be listed, in the order they began. They must not outlive this.
  // Beside RoCE, TCP that shows no sign of iWARP is never taken for it.
  std::list<Flow> finish(bool is_beside_roce);
  std::uint64_t unrelated() const { return unrelated_; }

 private:
  // The same for both directions.
  struct Key {
    Address one;
    Address other;

    bool operator==(const Key& key) const;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  void learn_ports();
  void take_lone_failures_as_tried();
  bool is_wanted(const Flow& flow) const;
  void evict_unwanted_flows();

  std::set<std::uint16_t> ports_asked_for_;
  std::set<std::uint16_t> ports_speaking_;  // a responder spoke iWARP there
  std::set<std::uint16_t> ports_tried_;     // an initiator did

  ReassemblyBudget budget_;
  std::list<Flow> flows_;
  std::unordered_map<Key, Flow*, Hash> latest_;
  std::size_t added_since_eviction_ = 0;
  std::uint64_t unrelated_ = 0;
};

}  // namespace iwarp::tools::captures
