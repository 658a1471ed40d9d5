// The two ends of a ring. Neither believes anything that it reads back from it.
#pragma once

#include <optional>

#include "cm/bytes.hpp"
#include "iwarp/work.hpp"
#include "transport/channels/shm/layout.hpp"
#include "transport/system/prefetch.hpp"

namespace iwarp::channels::shm {

inline constexpr std::uint32_t kSlotPayload = sizeof(Slot::payload);

// How many slots cover the time that a cache line takes from one core to another.
inline constexpr std::uint32_t kAhead = 8;

// Never 0.
constexpr std::uint32_t stamp_of(std::uint32_t position) { return position << 1 | 1; }

// All but those that the ring sets.
void for_each_field(auto visit) {
  visit(&Header::requests_taken);
  visit(&Header::address);
  visit(&Header::stag);
  visit(&Header::immediate);
  visit(&Header::length);
  visit(&Header::size);
  visit(&Header::operation);
  visit(&Header::solicited);
  visit(&Header::signaled);
}

class RingWriter {
 public:
  explicit RingWriter(Ring& ring) : ring_{ring} {}

  // Slots so far, modulo 2^32.
  std::uint32_t written() const { return written_; }
  std::uint32_t taken() const { return taken_; }
  bool is_empty() const { return written_ == taken_; }

  // Where the payload of the next slot goes. Empty if there is no room.
  std::optional<MutableBytes> reserve(std::uint32_t size) {
    if (written_ - taken_ == kSlots) return std::nullopt;
    if (size <= kSlotPayload) return std::span{slot().payload}.first(size);
    // Starting over keeps light traffic on few pages.
    if (bulk_head_ == bulk_tail_) bulk_head_ = bulk_tail_ = next_lap();
    const std::uint32_t start = bulk_head_ % kBulkSize + size > kBulkSize ? next_lap() : bulk_head_;
    if (start + size - bulk_tail_ > kBulkSize) return std::nullopt;
    bulk_start_ = start;
    return std::span{ring_.bulk}.subspan(start % kBulkSize, size);
  }

  void publish(const Header& header) {
    constexpr std::uint32_t kLine = 64;
    if (header.size > kSlotPayload)
      bulk_head_ = bulk_start_ + (header.size + kLine - 1) / kLine * kLine;
    bulk_ends_[written_ % kSlots] = bulk_head_;
    Header& out = slot().header;
    for_each_field(
        [&](auto field) { store(out.*field, header.*field, std::memory_order_relaxed); });
    store(out.bulk_offset, bulk_start_ % kBulkSize, std::memory_order_relaxed);
    store(out.stamp, stamp_of(written_));
    ++written_;
    // The reader has that slot in its cache from the last lap, and is not near it yet.
    if (written_ - taken_ > 2 && written_ + kAhead - taken_ < kSlots)
      prefetch_pair_for_writing(&ring_.slots[(written_ + kAhead) % kSlots]);
  }

  // The reader's count. One that is out of date or impossible changes nothing, and gives false.
  bool note_taken(std::uint32_t count) {
    if (count == taken_ || count - taken_ > written_ - taken_) return false;
    taken_ = count;
    const std::uint32_t end = bulk_ends_[(count - 1) % kSlots];
    if (end - bulk_tail_ <= bulk_head_ - bulk_tail_) bulk_tail_ = end;
    return true;
  }

  MutableBytes memory() const { return std::as_writable_bytes(std::span{&ring_, 1}); }

  // The next to be written.
  Slot& slot() const { return ring_.slots[written_ % kSlots]; }

 private:
  std::uint32_t next_lap() const { return (bulk_head_ + kBulkSize - 1) / kBulkSize * kBulkSize; }

  Ring& ring_;
  std::uint32_t written_ = 0;
  std::uint32_t taken_ = 0;
  // Bytes so far, modulo 2^32.
  std::uint32_t bulk_head_ = 0;
  std::uint32_t bulk_tail_ = 0;
  std::uint32_t bulk_start_ = 0;                   // of what is reserved
  std::array<std::uint32_t, kSlots> bulk_ends_{};  // the head after each slot
};

class RingReader {
 public:
  explicit RingReader(Ring& ring) : ring_{ring} {}

  std::uint32_t taken() const { return taken_.load(std::memory_order_relaxed); }
  // Needs no lock.
  bool has_next() const {
    const std::uint32_t position = taken();
    Slot& next = ring_.slots[position % kSlots];
    __builtin_prefetch(&next.payload.back());  // so that both lines travel at once
    return load(next.header.stamp) == stamp_of(position);
  }

  // A copy, which the peer cannot change once it has been checked.
  Header header() const {
    Header& in = slot().header;
    Header header{.bulk_offset = load(in.bulk_offset, std::memory_order_relaxed)};
    for_each_field([&](auto field) { header.*field = load(in.*field, std::memory_order_relaxed); });
    return header;
  }

  // Empty if the header points outside the ring.
  std::optional<Bytes> payload(const Header& header) const {
    if (header.size <= kSlotPayload) return std::span{slot().payload}.first(header.size);
    if (header.size > kPartSize || header.bulk_offset > kBulkSize - header.size)
      return std::nullopt;
    return std::span{ring_.bulk}.subspan(header.bulk_offset, header.size);
  }

  void pop() { taken_.store(taken() + 1, std::memory_order_relaxed); }

 private:
  Slot& slot() const { return ring_.slots[taken() % kSlots]; }

  Ring& ring_;
  std::atomic<std::uint32_t> taken_{0};
};

}  // namespace iwarp::channels::shm
