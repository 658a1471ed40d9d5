// TCP segments (RFC 9293 section 3.1), with the options that a handshake settles.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"

namespace iwarp::cm {

// Arithmetic wraps, so only numbers less than 2^31 apart have a meaningful distance.
struct SequenceNumber {
  std::uint32_t value = 0;

  constexpr SequenceNumber operator+(std::int64_t bytes) const {
    return {static_cast<std::uint32_t>(value + bytes)};
  }
  constexpr std::int32_t operator-(SequenceNumber other) const {
    return static_cast<std::int32_t>(value - other.value);
  }
  bool operator==(const SequenceNumber&) const = default;
};

struct TcpSegment {
  static constexpr std::uint16_t kSmallestMss = 88;  // as in Linux

  struct Timestamps {  // RFC 7323 section 3
    std::uint32_t value = 0;
    std::uint32_t echo = 0;
  };

  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  SequenceNumber sequence;
  std::optional<SequenceNumber> acknowledgement;  // there if the ACK flag is set
  bool syn = false;
  bool fin = false;
  bool rst = false;
  std::uint16_t window = 0;
  std::optional<Timestamps> timestamps;
  // Only a SYN carries these.
  std::optional<std::uint16_t> mss;
  std::optional<std::uint8_t> window_scale;
  bool sack_permitted = false;
  std::size_t header_size = 0;  // as announced, with the options
  Bytes payload;                // points into the input

  // The input may end anywhere after the fixed header, as a captured packet does. The checksum is
  // not looked at.
  static std::optional<TcpSegment> parse(Bytes in);
  // With its checksum, for which the addresses are needed.
  std::vector<std::byte> emit(const Address& source, const Address& destination) const;

  // How many sequence numbers it takes.
  std::int64_t length() const { return std::ssize(payload) + (syn ? 1 : 0) + (fin ? 1 : 0); }
  // The most to send to the sender of this SYN.
  std::uint16_t usable_mss() const;
};

// True if the checksum is right, or is the unfinished one that Linux leaves for an adapter to
// complete. That is what arrives over loopback and veth, and after receive offload.
bool has_plausible_checksum(Bytes segment, const Address& source, const Address& destination);

}  // namespace iwarp::cm
