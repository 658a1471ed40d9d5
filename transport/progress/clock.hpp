// The one place where the transport reads the clock.
#pragma once

#include <algorithm>
#include <chrono>

namespace iwarp::progress {

using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

// Far off, and still safe to add to a time.
inline constexpr std::chrono::milliseconds kForever = std::chrono::years{100};

inline Time now() { return std::chrono::steady_clock::now(); }

// Safe for any timeout, milliseconds::max() included.
inline Time deadline_after(std::chrono::milliseconds timeout) {
  return now() + std::clamp(timeout, {}, kForever);
}

}  // namespace iwarp::progress
