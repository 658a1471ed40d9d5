// Decisions about connections: who gives way in a race, when to try again, and what a device and
// the limit on locked memory allow.
#pragma once

#include <chrono>
#include <cstdint>
#include <random>

#include "iwarp/rds.hpp"
#include "transport/rds/protocol/credits.hpp"

namespace iwarp::rds {

// By IP address, then by port. Both ends of a connection agree on it.
struct AddressOrder {
  bool operator()(const Address& one, const Address& other) const;
};

// Whether our own request stands when the peer's crosses it. The lower node's does, unless it is
// overdue and may never arrive.
inline bool wins_race(const Address& ours, const Address& theirs, bool ours_is_overdue) {
  return AddressOrder{}(ours, theirs) && !ours_is_overdue;
}

// The first retry is immediate. Later ones wait a random time, below a ceiling that doubles from
// 1 ms to 1 s.
class BackOff {
 public:
  explicit BackOff(std::uint32_t seed) : random_{seed} {}

  // Counts a failure, and returns the time to wait.
  std::chrono::microseconds next();
  void reset() { failures_ = 0; }

  std::uint32_t failures() const { return failures_; }
  bool is_at_ceiling() const { return failures_ > kDoublings; }

 private:
  static constexpr std::uint32_t kDoublings = 10;

  std::minstd_rand random_;
  std::uint32_t failures_ = 0;
};

struct DeviceLimits {
  std::uint32_t queue_pairs;
  std::uint32_t queue_depth;
  std::uint32_t completions;
};

// All connections share one completion queue, and a failure completes every request of theirs.
NodeOptions clamped(NodeOptions options, const DeviceLimits& limits);

// The frames in a connection's two rings.
struct Rings {
  std::uint32_t send = 0;
  std::uint32_t receive = 0;

  std::uint32_t frames() const { return send + receive; }
};

inline constexpr Rings kSmallestRings{4, Credits::kFewest};

// What the options ask for, cut to `frames` in all, but not below the smallest.
Rings rings_within(std::uint64_t frames, const NodeOptions& options);

}  // namespace iwarp::rds
