// The memory that two ends share. Each part is written by one end, and all of it is untrusted: the
// peer may write anything anywhere at any time. It begins as zeros.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "iwarp/work.hpp"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace iwarp::channels::shm {

inline constexpr std::size_t kPage = 4096;
inline constexpr std::uint32_t kSlots = 256;
inline constexpr std::uint32_t kBulkSize = 1U << 19;
// Of a long message. The peer copies one out while the next is copied in.
inline constexpr std::uint32_t kPartSize = 1U << 15;

// Of a request, or of a part of a request or a response.
struct Header {
  std::uint32_t stamp = 0;           // tells this lap of the ring from the last
  std::uint32_t requests_taken = 0;  // the sender's, so that an answer needs no other cache line
  std::uint64_t address = 0;
  Stag stag{};
  std::uint32_t immediate = 0;
  std::uint32_t length = 0;  // of the whole message
  std::uint32_t size = 0;    // of this part
  std::uint32_t bulk_offset = 0;
  Operation operation = Operation::send;
  std::uint8_t solicited = 0;
  std::uint8_t signaled = 0;  // a hint: the sender may be waiting for the acknowledgement
  std::uint8_t unused = 0;
};

// Two cache lines, of which a message of up to 24 bytes needs one.
struct alignas(128) Slot {
  Header header;  // the stamp is stored last
  std::array<std::byte, 88> payload;
};

struct alignas(kPage) Ring {
  std::array<Slot, kSlots> slots;
  std::array<std::byte, kBulkSize> bulk;  // for payloads that do not fit their slot
};

// What one end says of the rings that it reads.
struct Counters {
  alignas(128) std::uint32_t requests_taken;
  std::uint32_t responses_taken;
  // While it is 0, the other end sets it and rings the doorbell after each change.
  alignas(128) std::uint32_t is_awake;
};

// By the end that writes. Responses have their own ring, so no request can hold one up.
struct Layout {
  std::array<Counters, 2> counters;
  std::array<Ring, 2> requests;
  std::array<Ring, 2> responses;
};

// Two ends in one process see the memory at two addresses, so TSan must be told of their order.
#ifdef __SANITIZE_THREAD__
inline char order_for_tsan;
#endif

template <typename Word>
Word load(Word& word, std::memory_order order = std::memory_order_acquire) {
  const Word value = std::atomic_ref{word}.load(order);
#ifdef __SANITIZE_THREAD__
  __tsan_acquire(&order_for_tsan);
#endif
  return value;
}

template <typename Word>
void store(Word& word, std::type_identity_t<Word> value,
           std::memory_order order = std::memory_order_release) {
#ifdef __SANITIZE_THREAD__
  __tsan_release(&order_for_tsan);
#endif
  std::atomic_ref{word}.store(value, order);
}

// TSan has no fences, and its atomics are all sequentially consistent.
inline void full_fence() {
#ifdef __SANITIZE_THREAD__
  static std::atomic<int> word;
  ++word;
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace iwarp::channels::shm
