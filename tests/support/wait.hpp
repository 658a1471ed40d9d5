// Tests wait for conditions, never for a fixed time.
#pragma once

#include "tools/common/wait.hpp"

namespace iwarp::test {

// Long enough for a loaded machine. Only a failing test waits this long.
inline constexpr std::chrono::milliseconds kPatience{60'000};

// Returns false if the time runs out.
template <typename Condition>
[[nodiscard]] bool wait_until(Condition condition, std::chrono::milliseconds limit = kPatience) {
  return tools::wait_until(std::move(condition), limit);
}

}  // namespace iwarp::test
