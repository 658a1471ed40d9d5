// A stretch of the address space.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace iwarp::core {

inline std::size_t page_size() { return static_cast<std::size_t>(::getpagesize()); }

struct Extent {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  static Extent of(const void* data, std::size_t size) {
    const auto address = reinterpret_cast<std::uintptr_t>(data);
    return {address, address + size};
  }

  void* data() const { return reinterpret_cast<void*>(begin); }
  std::size_t size() const { return end - begin; }
  bool is_empty() const { return end <= begin; }
  bool contains(Extent other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(Extent other) const { return !within(other).is_empty(); }

  Extent within(Extent other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  // The smallest that contains both.
  Extent joined(Extent other) const {
    if (is_empty()) return other;
    return other.is_empty() ? *this
                            : Extent{std::min(begin, other.begin), std::max(end, other.end)};
  }
  Extent moved_by(std::uintptr_t distance) const { return {begin + distance, end + distance}; }
  // The whole pages that it touches.
  Extent pages() const {
    const std::uintptr_t mask = page_size() - 1;
    return is_empty() ? Extent{} : Extent{begin & ~mask, (end + mask) & ~mask};
  }
};

}  // namespace iwarp::core
