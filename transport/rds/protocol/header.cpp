#include "transport/rds/protocol/header.hpp"

#include <algorithm>

#include "cm/internet_checksum.hpp"

namespace iwarp::rds {
namespace {

constexpr std::size_t kChecksumOffset = 30;

constexpr std::uint8_t kCongestionMapFlag = 0x01;
constexpr std::uint8_t kAckRequiredFlag = 0x02;
constexpr std::uint8_t kRetransmittedFlag = 0x04;
constexpr std::uint8_t kClosingFlag = 0x80;

}  // namespace

bool Header::has_good_checksum(Bytes frame) {
  const bool is_unchecked = load_be<std::uint16_t>(frame, kChecksumOffset) == 0;
  return is_unchecked || ones_complement_sum(frame.first<kHeaderSize>()) == 0xFFFF;
}

Header Header::parse(Bytes frame) {
  const auto flags = load_be<std::uint8_t>(frame, 24);
  return {.sequence = load_be<std::uint64_t>(frame, 0),
          .ack = load_be<std::uint64_t>(frame, 8),
          .length = load_be<std::uint32_t>(frame, 16),
          .source_port = load_be<std::uint16_t>(frame, 20),
          .destination_port = load_be<std::uint16_t>(frame, 22),
          .congestion_map = (flags & kCongestionMapFlag) != 0,
          .ack_required = (flags & kAckRequiredFlag) != 0,
          .retransmitted = (flags & kRetransmittedFlag) != 0,
          .closing = (flags & kClosingFlag) != 0,
          .credits = load_be<std::uint8_t>(frame, 25)};
}

void Header::emit(MutableBytes frame) const {
  std::ranges::fill(frame.first<kHeaderSize>(), std::byte{0});
  store_be<std::uint64_t>(frame, 0, sequence);
  store_be<std::uint64_t>(frame, 8, ack);
  store_be<std::uint32_t>(frame, 16, length);
  store_be<std::uint16_t>(frame, 20, source_port);
  store_be<std::uint16_t>(frame, 22, destination_port);
  store_be<std::uint8_t>(
      frame, 24,
      bit_if(congestion_map, kCongestionMapFlag) | bit_if(ack_required, kAckRequiredFlag) |
          bit_if(retransmitted, kRetransmittedFlag) | bit_if(closing, kClosingFlag));
  store_be<std::uint8_t>(frame, 25, credits);
  store_be<std::uint16_t>(
      frame, kChecksumOffset,
      static_cast<std::uint16_t>(~ones_complement_sum(frame.first<kHeaderSize>())));
}

}  // namespace iwarp::rds
