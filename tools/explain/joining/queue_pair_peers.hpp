// Finds the peer of a traced queue pair, in any process and on any host, from their attributes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools {

class QueuePairPeers {
 public:
  using Entry = std::shared_ptr<TracedQueuePair>;

  explicit QueuePairPeers(std::span<const Entry> all);

  // The one that it names. Failing that, one that names it back although the number or the address
  // that it was given is wrong. Null if the trace shows none, or several that fit equally.
  Entry of(const TracedQueuePair& queue_pair) const;

 private:
  // By a number and a GID or a LID. Under an empty address are all that have the number.
  using Index = std::map<std::pair<std::uint32_t, std::string>, std::vector<Entry>>;

  static void add(Index& index, std::uint32_t number, const PortAddress& address,
                  const Entry& entry);
  static std::vector<Entry> at(const Index& index, std::uint32_t number,
                               const PortAddress& address);
  Entry at_another_address(const TracedQueuePair& queue_pair) const;

  Index by_own_address_;
  Index by_destination_;
};

}  // namespace iwarp::tools
