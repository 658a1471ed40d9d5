#pragma once

#include <cstddef>

namespace iwarp {

inline constexpr std::size_t kCacheLine = 64;

// Begins to fetch two cache lines from other cores, for writing. Any address will do.
inline void prefetch_pair_for_writing(const void* address) {
  const auto* first = static_cast<const char*>(address);
#ifdef __x86_64__
  // The builtin needs -mprfchw for that.
  asm volatile("prefetchw (%0); prefetchw %c1(%0)" : : "r"(first), "i"(kCacheLine));
#else
  __builtin_prefetch(first, 1);
  __builtin_prefetch(first + kCacheLine, 1);
#endif
}

}  // namespace iwarp
