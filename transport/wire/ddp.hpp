// DDP segments (RFC 5041 section 4) with the RDMAP control byte that they carry (RFC 5040
// section 4.1, RFC 7306 section 4).
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cm/bytes.hpp"
#include "iwarp/stag.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::wire {

enum class Opcode : std::uint8_t {
  write = 0,
  read_request = 1,
  read_response = 2,
  send = 3,
  send_invalidate = 4,
  send_solicited = 5,
  send_solicited_invalidate = 6,
  terminate = 7,
  immediate = 8,
  immediate_solicited = 9,
  atomic_request = 10,
  atomic_response = 11,
};

// The untagged queues, each with its own message sequence numbers.
enum class Queue : std::uint32_t { send = 0, request = 1, terminate = 2, atomic_response = 3 };
inline constexpr std::size_t kQueueCount = 4;

inline constexpr std::size_t kTaggedHeaderSize = 14;
inline constexpr std::size_t kUntaggedHeaderSize = 18;

constexpr bool is_tagged(Opcode opcode) {
  return opcode == Opcode::write || opcode == Opcode::read_response;
}
constexpr bool is_solicited(Opcode opcode) {
  return opcode == Opcode::send_solicited || opcode == Opcode::send_solicited_invalidate ||
         opcode == Opcode::immediate_solicited;
}
constexpr bool invalidates(Opcode opcode) {
  return opcode == Opcode::send_invalidate || opcode == Opcode::send_solicited_invalidate;
}
constexpr std::size_t header_size(Opcode opcode) {
  return is_tagged(opcode) ? kTaggedHeaderSize : kUntaggedHeaderSize;
}

// For an untagged opcode.
constexpr Queue queue_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::read_request:
    case Opcode::atomic_request: return Queue::request;
    case Opcode::terminate: return Queue::terminate;
    case Opcode::atomic_response: return Queue::atomic_response;
    default: return Queue::send;
  }
}

// The opcode decides the buffer model and the queue, so neither is stored.
struct SegmentHeader {
  Opcode opcode = Opcode::send;
  bool last = true;
  Stag stag{};               // tagged: where to place it; untagged: what to invalidate
  std::uint64_t offset = 0;  // tagged: the TO; untagged: the MO
  std::uint32_t msn = 0;     // untagged only

  using Buffer = std::array<std::byte, kUntaggedHeaderSize>;
  // Returns the part of `buffer` that it used.
  Bytes emit(Buffer& buffer) const;

  bool operator==(const SegmentHeader&) const = default;
};

struct Segment {
  SegmentHeader header;
  Bytes payload;  // points into the ULPDU
  std::optional<Violation> violation;
};

Segment parse_segment(Bytes ulpdu);

// The size that the first byte announces, valid or not.
std::size_t announced_header_size(Bytes ulpdu);

}  // namespace iwarp::wire
