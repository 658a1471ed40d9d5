// Large buffers that connections borrow only while they work, so that an idle one holds none.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

namespace iwarp::device {

// Room for several of the longest FPDUs, and small enough to stay in a core's cache.
using Buffer = std::array<std::byte, std::size_t{272} * 1024>;

struct ReturnToPool {
  void operator()(Buffer* buffer) const;
};
using PooledBuffer = std::unique_ptr<Buffer, ReturnToPool>;

// Takes no lock, and allocates only if the pool is empty.
PooledBuffer borrow_buffer();

}  // namespace iwarp::device
