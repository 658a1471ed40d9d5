// The limits of the software device. docs/limits.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace iwarp::core {

inline constexpr std::uint32_t kMaxQueueDepth = 32768;
inline constexpr std::uint32_t kMaxCompletions = 1U << 22;
inline constexpr std::uint32_t kMaxSlices = 16;
inline constexpr std::uint32_t kMaxInlineBytes = 512;
inline constexpr std::uint32_t kMaxMessageSize = 1U << 31;
inline constexpr std::uint16_t kMaxReadDepth = 128;  // IRD and ORD
inline constexpr std::size_t kMaxStags = 1U << 17;   // regions and windows together
inline constexpr std::size_t kMaxMulticastGroups = 1024;
inline constexpr std::size_t kMaxQueuePairs = 1U << 17;

}  // namespace iwarp::core
