// A ring of datagrams beside a stream of them. The writer uses it while the reader is polling it
// and it has room, and the stream otherwise, so it never waits and seldom has to wake the reader.
// Each entry says how many datagrams the stream carried before it, which keeps the two in order.
#pragma once

#include "transport/channels/shm/memory.hpp"
#include "transport/channels/shm/ring.hpp"
#include "transport/core/memory/slices.hpp"
#include "transport/wire/datagram.hpp"

namespace iwarp::channels::shm {

class DatagramWriter {
 public:
  explicit DatagramWriter(Memory memory)
      : memory_{std::move(memory)}, reader_{memory_->counters[1]}, ring_{memory_->requests[0]} {}

  enum class Result : std::uint8_t {
    use_stream,
    written,
    must_ring,  // written, but the reader has just stopped looking
  };
  Result write(const wire::DatagramHeader& header, const core::ResolvedList& payload,
               std::uint32_t streamed);

  // For PageRelease.
  std::uint64_t usage() const { return usage_; }
  bool release_pages();

 private:
  Memory memory_;
  Counters& reader_;
  RingWriter ring_;
  std::uint64_t usage_ = 0;
};

class DatagramReader {
 public:
  explicit DatagramReader(Memory memory)
      : memory_{std::move(memory)}, own_{memory_->counters[1]}, ring_{memory_->requests[0]} {}

  // Whether an entry comes before the stream's next datagram.
  bool has_next(std::uint32_t streamed) const {
    return ring_.has_next() && ring_.header().requests_taken == streamed;
  }
  // Empty if it is malformed. Its payload stays in the ring until pop().
  std::optional<wire::Datagram> next() const;
  void pop();

  void wake_up() { store(own_.is_awake, 1, std::memory_order_relaxed); }
  // Look once more afterwards.
  void fall_asleep();

 private:
  Memory memory_;
  Counters& own_;
  RingReader ring_;
};

}  // namespace iwarp::channels::shm
