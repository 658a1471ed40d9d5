#include "transport/device/stream/buffer_pool.hpp"

#include <atomic>

namespace iwarp::device {
namespace {

std::array<std::atomic<Buffer*>, 16> pool{};

}  // namespace

void ReturnToPool::operator()(Buffer* buffer) const {
  for (std::atomic<Buffer*>& slot : pool) {
    Buffer* empty = nullptr;
    if (slot.load(std::memory_order_relaxed) == nullptr &&
        slot.compare_exchange_strong(empty, buffer))
      return;
  }
  delete buffer;
}

PooledBuffer borrow_buffer() {
  for (std::atomic<Buffer*>& slot : pool) {
    if (slot.load(std::memory_order_relaxed) == nullptr) continue;
    if (Buffer* buffer = slot.exchange(nullptr)) return PooledBuffer{buffer};
  }
  return PooledBuffer{new Buffer};
}

}  // namespace iwarp::device
