// The load of a stress run, which the active side chooses for both.
#pragma once

#include <cstdint>

namespace iwarp::tools::rds {

inline constexpr std::uint64_t kSmallestPayload = 8;  // its number
inline constexpr std::uint64_t kLargestPayload = 1 << 20;
inline constexpr std::uint64_t kMaxTasks = 64;
inline constexpr std::uint64_t kMaxDepth = 4096;
inline constexpr std::uint64_t kMaxMessages = 1'000'000'000'000;

struct Sizes {
  std::uint64_t least;
  std::uint64_t most;

  bool is_valid() const {
    return kSmallestPayload <= least && least <= most && most <= kLargestPayload;
  }
};

struct Plan {
  std::uint64_t tasks = 1;
  std::uint64_t depth = 8;
  Sizes request_sizes{1024, 1024};
  Sizes answer_sizes{256, 256};
  std::uint64_t messages = kMaxMessages;  // of both sides, answers included
  bool one_way = false;
  bool verify = false;

  bool is_valid() const {
    return tasks >= 1 && tasks <= kMaxTasks && depth >= 1 && depth <= kMaxDepth &&
           request_sizes.is_valid() && answer_sizes.is_valid() && messages <= kMaxMessages;
  }
};

}  // namespace iwarp::tools::rds
