// Tests wait for conditions, never for a fixed time.
#pragma once

#include <chrono>
#include <thread>

namespace iwarp::test {

// Long enough for a loaded machine. Only a failing test waits this long.
inline constexpr std::chrono::milliseconds kPatience{60'000};

// Returns false if the time runs out.
template <typename Condition>
[[nodiscard]] bool wait_until(Condition condition, std::chrono::milliseconds limit = kPatience) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

}  // namespace iwarp::test
