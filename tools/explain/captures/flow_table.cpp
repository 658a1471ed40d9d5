#include "tools/explain/captures/flow_table.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

namespace iwarp::tools::captures {
namespace {

// Between this many and twice as many connections with no sign of iWARP are remembered.
constexpr std::size_t kUnwantedFlowsKept = 16384;
// Failures on more ports than this look like a scan.
constexpr std::size_t kMostLonePorts = 4;

std::size_t hash_of(const Address& address) {
  const std::string_view ip{reinterpret_cast<const char*>(address.ip.data()), address.ip.size()};
  return std::hash<std::string_view>{}(ip) * (2 * std::size_t{address.port} + 1);
}

}  // namespace

bool FlowTable::Key::operator==(const Key& key) const {
  return (one == key.one && other == key.other) || (one == key.other && other == key.one);
}

// Not a sum, in which the pairs of loopback ports would collide.
std::size_t FlowTable::Hash::operator()(const Key& key) const {
  return hash_of(key.one) ^ hash_of(key.other);
}

void FlowTable::add(const Packet& packet) {
  if (added_since_eviction_ == 2 * kUnwantedFlowsKept) evict_unwanted_flows();
  Flow*& flow = latest_[{packet.source, packet.destination}];
  if (flow == nullptr || !flow->owns(packet)) {
    flow = &flows_.emplace_back(packet, budget_);
    ++added_since_eviction_;
  }
  flow->add(packet);
}

void FlowTable::add(const Unreachable& message) {
  const auto entry = latest_.find({message.source, message.destination});
  if (entry != latest_.end()) entry->second->add(message);
}

std::list<Flow> FlowTable::finish(bool is_beside_roce) {
  latest_.clear();
  for (Flow& flow : flows_) flow.finish();
  learn_ports();
  if (!is_beside_roce) take_lone_failures_as_tried();
  unrelated_ += flows_.remove_if([this](const Flow& flow) {
    return !is_wanted(flow) && !(ports_tried_.contains(flow.port()) && flow.was_turned_away());
  });
  return std::move(flows_);
}

void FlowTable::learn_ports() {
  for (const Flow& flow : flows_) {
    if (flow.speaks_iwarp(Role::initiator)) ports_tried_.insert(flow.port());
    if (flow.speaks_iwarp(Role::responder)) ports_speaking_.insert(flow.port());
  }
}

// A capture in which nothing got an answer was made to find out why.
void FlowTable::take_lone_failures_as_tried() {
  if (!ports_asked_for_.empty() || !ports_tried_.empty() || unrelated_ != 0) return;
  std::set<std::uint16_t> ports;
  for (const Flow& flow : flows_) {
    if (flow.sent_by(Role::responder).bytes != 0) return;
    ports.insert(flow.port());
  }
  if (ports.size() <= kMostLonePorts) ports_tried_ = std::move(ports);
}

bool FlowTable::is_wanted(const Flow& flow) const {
  return flow.speaks_iwarp(Role::initiator) || ports_speaking_.contains(flow.port()) ||
         ports_asked_for_.contains(flow.port()) ||
         ports_asked_for_.contains(flow.side(Role::initiator).address().port);
}

void FlowTable::evict_unwanted_flows() {
  learn_ports();
  std::vector<std::list<Flow>::iterator> unwanted;
  for (auto flow = flows_.begin(); flow != flows_.end(); ++flow) {
    if (!is_wanted(*flow)) unwanted.push_back(flow);
  }
  std::ranges::stable_sort(unwanted, {}, [](auto flow) { return flow->last_seen(); });
  added_since_eviction_ = std::min(unwanted.size(), kUnwantedFlowsKept);
  unwanted.resize(unwanted.size() - added_since_eviction_);
  for (const auto flow : unwanted) {
    const auto entry = latest_.find(
        {flow->side(Role::initiator).address(), flow->side(Role::responder).address()});
    if (entry != latest_.end() && entry->second == &*flow) latest_.erase(entry);
    flows_.erase(flow);
  }
  unrelated_ += unwanted.size();
}

}  // namespace iwarp::tools::captures
