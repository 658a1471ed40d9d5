// FPDU framing (RFC 5044 sections 4 to 6): a length, a ULPDU, padding and a CRC, with a marker at
// every 512th byte of the stream if the receiver asked for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cm/bytes.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::wire {

inline constexpr std::size_t kLengthSize = 2;
inline constexpr std::size_t kCrcSize = 4;
inline constexpr std::size_t kMarkerSize = 4;
inline constexpr std::size_t kMarkerInterval = 512;
// The longest ULPDU that may be sent. Any that the length field can hold is received.
inline constexpr std::size_t kMaxUlpdu = 64768;
// More than any FPDU takes, with its markers.
inline constexpr std::size_t kRoomForAnyFpdu = std::size_t{66} * 1024;

// One direction of a stream.
struct Framing {
  bool crc = true;
  bool markers = false;
  std::uint64_t offset = 0;  // bytes since the MPA frame, markers included
};

constexpr std::size_t padding_for(std::size_t ulpdu_size) {
  return (4 - (kLengthSize + ulpdu_size) % 4) % 4;
}

// How many bytes of the stream the next FPDU takes.
std::size_t fpdu_size(const Framing& framing, std::size_t ulpdu_size);

// The longest ULPDU whose FPDU fits a TCP segment.
std::size_t mulpdu(std::size_t segment_size, bool markers);

struct Fpdu {
  std::size_t size = 0;  // in the stream; 0 if more bytes are needed
  Bytes ulpdu;
  std::optional<Violation> violation;
};

// Checks the FPDU at the front of `stream`. Its markers are removed in place.
Fpdu parse_fpdu(const Framing& framing, MutableBytes stream);

}  // namespace iwarp::wire
