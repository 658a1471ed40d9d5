// Has rings give their pages back once they have not been written for a while.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "transport/progress/clock.hpp"

namespace iwarp::channels::shm {

class PageRelease {
 public:
  bool is_timed() const { return due_.has_value(); }

  // Returns when to call it again. Empty if there is nothing to release, or the peer has yet to
  // take something.
  template <typename Rings>
  std::optional<progress::Time> run(Rings& rings, progress::Time now) {
    const std::uint64_t usage = rings.usage();
    if (usage == 0) return std::nullopt;
    if (due_ && now < *due_) return due_;
    due_.reset();
    if (std::exchange(usage_seen_, usage) != usage) return due_ = now + kIdle;
    if (rings.release_pages()) usage_seen_ = 0;
    return std::nullopt;
  }

  static constexpr std::chrono::seconds kIdle{1};

 private:
  std::optional<progress::Time> due_;
  std::uint64_t usage_seen_ = 0;
};

}  // namespace iwarp::channels::shm
