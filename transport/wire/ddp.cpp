#include "transport/wire/ddp.hpp"

namespace iwarp::wire {
namespace {

constexpr std::uint8_t kTaggedFlag = 0x80;
constexpr std::uint8_t kLastFlag = 0x40;
constexpr std::uint8_t kDdpVersionMask = 0x03;
constexpr std::uint8_t kDdpVersion = 0x01;
constexpr std::uint8_t kRdmapVersionMask = 0xC0;
constexpr std::uint8_t kRdmapVersion = 0x40;
constexpr std::uint8_t kOpcodeMask = 0x0F;

// DDP's checks come before RDMAP's, as the layers do.
std::optional<Violation> check(Bytes ulpdu) {
  if (ulpdu.size() < announced_header_size(ulpdu)) return kSegmentTooShort;
  const auto ddp = load_be<std::uint8_t>(ulpdu, 0);
  const auto rdmap = load_be<std::uint8_t>(ulpdu, 1);
  const bool tagged = (ddp & kTaggedFlag) != 0;
  if ((ddp & kDdpVersionMask) != kDdpVersion) {
    return tagged ? kBadTaggedVersion : kBadUntaggedVersion;
  }
  const auto queue = load_be<std::uint32_t>(ulpdu, 6);
  if (!tagged && queue >= kQueueCount) return kBadQueue;

  if ((rdmap & kRdmapVersionMask) != kRdmapVersion) return kBadRdmapVersion;
  const auto opcode = static_cast<Opcode>(rdmap & kOpcodeMask);
  if (opcode > Opcode::atomic_response || is_tagged(opcode) != tagged) return kUnexpectedOpcode;
  if (!tagged && queue_of(opcode) != Queue{queue}) return kUnexpectedOpcode;
  return std::nullopt;
}

}  // namespace

Bytes SegmentHeader::emit(Buffer& buffer) const {
  const bool tagged = is_tagged(opcode);
  store_be<std::uint8_t>(buffer, 0,
                         bit_if(tagged, kTaggedFlag) | bit_if(last, kLastFlag) | kDdpVersion);
  store_be<std::uint8_t>(buffer, 1, kRdmapVersion | static_cast<std::uint8_t>(opcode));
  store_be<std::uint32_t>(buffer, 2, static_cast<std::uint32_t>(stag));
  if (tagged) {
    store_be<std::uint64_t>(buffer, 6, offset);
  } else {
    store_be<std::uint32_t>(buffer, 6, static_cast<std::uint32_t>(queue_of(opcode)));
    store_be<std::uint32_t>(buffer, 10, msn);
    store_be<std::uint32_t>(buffer, 14, static_cast<std::uint32_t>(offset));
  }
  return std::span{buffer}.first(header_size(opcode));
}

Segment parse_segment(Bytes ulpdu) {
  if (const auto violation = check(ulpdu)) return {.violation = violation};
  SegmentHeader header{.opcode = static_cast<Opcode>(load_be<std::uint8_t>(ulpdu, 1) & kOpcodeMask),
                       .last = (load_be<std::uint8_t>(ulpdu, 0) & kLastFlag) != 0,
                       .stag = Stag{load_be<std::uint32_t>(ulpdu, 2)}};
  if (is_tagged(header.opcode)) {
    header.offset = load_be<std::uint64_t>(ulpdu, 6);
  } else {
    header.msn = load_be<std::uint32_t>(ulpdu, 10);
    header.offset = load_be<std::uint32_t>(ulpdu, 14);
  }
  return {.header = header, .payload = ulpdu.subspan(header_size(header.opcode))};
}

std::size_t announced_header_size(Bytes ulpdu) {
  const bool tagged = ulpdu.empty() || (load_be<std::uint8_t>(ulpdu, 0) & kTaggedFlag) != 0;
  return tagged ? kTaggedHeaderSize : kUntaggedHeaderSize;
}

}  // namespace iwarp::wire
