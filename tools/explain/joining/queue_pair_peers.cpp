#include "tools/explain/joining/queue_pair_peers.hpp"

#include <algorithm>
#include <tuple>

namespace iwarp::tools {
namespace {

using Candidates = std::vector<QueuePairPeers::Entry>;

std::vector<std::string> keys_of(const PortAddress& address) {
  std::vector<std::string> keys;
  if (!address.gid.empty()) keys.push_back(address.gid);
  if (address.lid != 0) keys.push_back(std::to_string(address.lid));
  return keys;
}

bool names(const TracedQueuePair& one, const TracedQueuePair& other) {
  return one.dest_qp_num == other.number && is_addressed_to(one, other) != false;
}

// On one clock, it must have been made before the other was done with.
bool may_have_met(const TracedQueuePair& one, const TracedQueuePair& other) {
  const auto closing = one.closing();
  return one.clock != other.clock || !closing || other.created_at <= closing->time;
}

// Numbers are used again, and programs are run again.
QueuePairPeers::Entry best_for(const TracedQueuePair& own, Candidates candidates) {
  std::erase_if(candidates, [&](const auto& other) { return !may_have_met(own, *other); });
  if (candidates.empty()) return nullptr;
  return std::ranges::min(candidates, {}, [&](const auto& other) {
    const Timestamp when = own.ready_at.value_or(own.created_at);
    return std::tuple{!may_have_met(*other, own), !names(*other, own),
                      other->sq_psn != own.rq_psn && other->rq_psn != own.sq_psn,
                      std::chrono::abs(other->ready_at.value_or(other->created_at) - when)};
  });
}

}  // namespace

QueuePairPeers::QueuePairPeers(std::span<const Entry> all) {
  if (std::ranges::none_of(all, [](const Entry& entry) { return entry->dest_qp_num.has_value(); }))
    return;
  for (const Entry& entry : all) {
    if (entry->service == Service::ud) continue;
    add(by_own_address_, entry->number, entry->address, entry);
    if (entry->dest_qp_num) add(by_destination_, *entry->dest_qp_num, entry->destination, entry);
  }
}

void QueuePairPeers::add(Index& index, std::uint32_t number, const PortAddress& address,
                         const Entry& entry) {
  index[{number, ""}].push_back(entry);
  for (std::string& key : keys_of(address)) index[{number, std::move(key)}].push_back(entry);
}

Candidates QueuePairPeers::at(const Index& index, std::uint32_t number,
                              const PortAddress& address) {
  for (std::string& key : keys_of(address)) {
    const auto found = index.find({number, std::move(key)});
    if (found != index.end()) return found->second;
  }
  return {};
}

QueuePairPeers::Entry QueuePairPeers::of(const TracedQueuePair& queue_pair) const {
  if (!queue_pair.dest_qp_num) return nullptr;
  Entry named =
      best_for(queue_pair, at(by_own_address_, *queue_pair.dest_qp_num, queue_pair.destination));
  if (named) return named;
  // It names this one rightly, so this one has its number or its address wrong.
  Candidates naming = at(by_destination_, queue_pair.number, queue_pair.address);
  std::erase_if(naming, [&](const Entry& other) {
    return other.get() == &queue_pair || !may_have_met(*other, queue_pair) ||
           (other->number != queue_pair.dest_qp_num && is_addressed_to(queue_pair, *other) != true);
  });
  named = best_for(queue_pair, std::move(naming));
  return named ? named : at_another_address(queue_pair);
}

// Hosts have the same numbers, so a number alone counts only if it leaves no choice.
QueuePairPeers::Entry QueuePairPeers::at_another_address(const TracedQueuePair& queue_pair) const {
  const auto found = by_own_address_.find({*queue_pair.dest_qp_num, ""});
  if (found == by_own_address_.end()) return nullptr;
  Entry only;
  for (const Entry& other : found->second) {
    if (other.get() == &queue_pair || !may_have_met(queue_pair, *other) ||
        !may_have_met(*other, queue_pair))
      continue;
    // Two that name the same address are rather two clients of one server that was not traced.
    const bool fits = other->dest_qp_num
                          ? other->dest_qp_num == queue_pair.number &&
                                host_of(other->destination) != host_of(queue_pair.destination)
                          : is_addressed_to(queue_pair, *other) != false;
    if (!fits) continue;
    if (only) return nullptr;
    only = other;
  }
  return only;
}

}  // namespace iwarp::tools
