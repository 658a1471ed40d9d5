// The 48 bytes at the front of every Send, laid out as Linux's struct rds_header.
#pragma once

#include <cstdint>

#include "cm/bytes.hpp"

namespace iwarp::rds {

inline constexpr std::size_t kHeaderSize = 48;
// As in Oracle's RDS. Mainline Linux's 4 KiB cost a sixth of the bandwidth.
inline constexpr std::size_t kFragmentSize = 16384;
inline constexpr std::size_t kMaxFrameSize = kHeaderSize + kFragmentSize;

struct Header {
  std::uint64_t sequence = 0;
  std::uint64_t ack = 0;
  std::uint32_t length = 0;  // of the whole message
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  bool congestion_map = false;
  bool ack_required = false;
  bool retransmitted = false;
  bool closing = false;  // ours alone: the sender leaves, and nothing has failed
  std::uint8_t credits = 0;

  // These take at least kHeaderSize bytes. Extensions are neither read nor written.
  static bool has_good_checksum(Bytes frame);
  static Header parse(Bytes frame);
  void emit(MutableBytes frame) const;

  // Only an ack, credits and flags.
  bool is_bare() const {
    return sequence == 0 && length == 0 && source_port == 0 && destination_port == 0 &&
           !congestion_map;
  }
  bool is_of_same_message(const Header& other) const {
    return sequence == other.sequence && length == other.length &&
           source_port == other.source_port && destination_port == other.destination_port &&
           congestion_map == other.congestion_map;
  }
  bool operator==(const Header&) const = default;
};

}  // namespace iwarp::rds
