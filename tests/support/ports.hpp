// TCP ports for tests that run side by side.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstdint>

namespace iwarp::test {

// For a network namespace of a test's own, where every port is free.
inline constexpr std::uint16_t kRpingPort = 7174;

// Free for IPv4 and IPv6. No other test is given it while this process lives.
std::uint16_t free_port();

// Waits without connecting, in the network namespace of `process`. False if the time runs out.
[[nodiscard]] bool wait_until_listening(std::uint16_t port, pid_t process = getpid());

}  // namespace iwarp::test
