// Large objects that connections borrow only while they work, so that an idle one holds none and a
// busy one allocates none.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>

namespace iwarp::link {

// Takes no lock, and allocates only if it is empty.
template <typename Object>
class Pool {
 public:
  struct Return {
    void operator()(Object* object) const {
      for (std::atomic<Object*>& slot : slots_) {
        Object* empty = nullptr;
        if (slot.load(std::memory_order_relaxed) == nullptr &&
            slot.compare_exchange_strong(empty, object)) {
          return;
        }
      }
      delete object;
    }
  };
  using Handle = std::unique_ptr<Object, Return>;

  static Handle borrow() {
    for (std::atomic<Object*>& slot : slots_) {
      if (slot.load(std::memory_order_relaxed) == nullptr) continue;
      if (Object* object = slot.exchange(nullptr)) return Handle{object};
    }
    return Handle{new Object};
  }

 private:
  static inline std::array<std::atomic<Object*>, 16> slots_{};
};

// Room for several of the longest FPDUs, and small enough to stay in a core's cache.
using BufferPool = Pool<std::array<std::byte, std::size_t{272} * 1024>>;

}  // namespace iwarp::link
