// The bytes of messages. Blocks are used again, since the allocator would hand large ones back to
// the kernel and fault them in anew.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/rds.hpp"

namespace iwarp::rds {

class PayloadPool;

class Payload {
 public:
  Payload() = default;

  MutableBytes bytes() const { return {block_.get(), size()}; }
  std::size_t size() const { return block_ ? block_.get_deleter().size : 0; }
  // What it counts as in a socket's buffers.
  std::size_t footprint() const { return footprint_of(size()); }

 private:
  friend class PayloadPool;

  struct ReturnToPool {
    void operator()(std::byte* block) const;

    PayloadPool* pool;
    std::size_t size;
  };

  static std::size_t footprint_of(std::size_t size) {
    return std::bit_ceil(std::max<std::size_t>(size, 128));
  }

  std::unique_ptr<std::byte[], ReturnToPool> block_;
};

// Must outlive its payloads.
class PayloadPool {
 public:
  PayloadPool() = default;
  PayloadPool(const PayloadPool&) = delete;
  PayloadPool& operator=(const PayloadPool&) = delete;

  // Of at most kMaxMessageSize bytes, which hold anything.
  Payload take(std::size_t size);
  Payload copy(Bytes bytes);

 private:
  friend class Payload;
  using Blocks = std::vector<std::unique_ptr<std::byte[]>>;

  static constexpr std::size_t kMostSpareBytes = std::size_t{8} << 20;

  Blocks& spare(std::size_t footprint) { return spare_.at(std::countr_zero(footprint)); }
  void keep(std::unique_ptr<std::byte[]> block, std::size_t footprint);

  std::array<Blocks, std::countr_zero(kMaxMessageSize) + 1> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace iwarp::rds
