// Tells a packet that was captured twice, on two interfaces or mirror ports, from one that was sent
// twice. The memory is fixed.
#pragma once

#include <array>
#include <vector>

#include "tools/explain/captures/infiniband/headers.hpp"

namespace iwarp::tools::captures::ib {

// The same for all copies of a packet.
std::uint64_t hash_of(const Packet& packet);

class DuplicateFilter {
 public:
  // Whether a packet with this hash came at most `window` ago. Remembers it if not.
  bool has_seen(std::uint64_t hash, Timestamp time, std::chrono::nanoseconds window);

 private:
  struct Entry {
    std::uint64_t hash = 0;
    Timestamp time{};
  };

  std::vector<std::array<Entry, 4>> buckets_;  // the newest first
};

}  // namespace iwarp::tools::captures::ib
