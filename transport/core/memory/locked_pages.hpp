// What a region would count against the limit on locked memory, if an adapter pinned its pages.
#pragma once

#include <cstdint>
#include <utility>

#include "transport/core/device.hpp"

namespace iwarp::core {

class LockedPages {
 public:
  // Throws if that passes the limit, and the profile enforces it.
  LockedPages(Device& device, Bytes memory);
  LockedPages(const LockedPages&) = delete;
  LockedPages& operator=(const LockedPages&) = delete;
  ~LockedPages() { device_.locked_pages() -= count_; }

  // Throws likewise, and then changes nothing.
  void change(Bytes memory);

 private:
  Device& device_;
  std::uint64_t count_ = 0;
};

}  // namespace iwarp::core
