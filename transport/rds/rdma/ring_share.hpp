// A connection's share of the memory that the process may lock. An adapter counts every region and
// queue against RLIMIT_MEMLOCK, which is 8 MiB for an ordinary user.
//
// The rings of all nodes in the process have half of the limit between them, and a new connection
// takes at most half of what is left of that. Further ones get the smallest rings.
#pragma once

#include "transport/rds/protocol/policy.hpp"

namespace iwarp::rds {

class RingShare {
 public:
  enum class Size : std::uint8_t { usual, smallest };

  RingShare(const NodeOptions& options, Size size);
  RingShare(const RingShare&) = delete;
  RingShare& operator=(const RingShare&) = delete;
  ~RingShare();

  Rings rings() const { return rings_; }

  // No node's connections ever have more between them.
  static std::uint32_t most_frames(const NodeOptions& options);

 private:
  Rings rings_;
};

}  // namespace iwarp::rds
