#include "cm/segment.hpp"

#include <algorithm>

namespace iwarp::cm {
namespace {

constexpr std::size_t kFixedTcpHeaderSize = 20;

constexpr std::uint8_t kFinFlag = 0x01;
constexpr std::uint8_t kSynFlag = 0x02;
constexpr std::uint8_t kRstFlag = 0x04;
constexpr std::uint8_t kAckFlag = 0x10;

constexpr std::uint8_t kEndOfOptions = 0;
constexpr std::uint8_t kNoOperation = 1;
constexpr std::uint8_t kMssOption = 2;
constexpr std::uint8_t kWindowScaleOption = 3;
constexpr std::uint8_t kLargestWindowScale = 14;  // RFC 7323 section 2.3

// A malformed option hides those behind it.
void parse_options(Bytes options, TcpSegment& segment) {
  while (options.size() >= 2) {
    const auto kind = load_be<std::uint8_t>(options, 0);
    if (kind == kNoOperation) {
      options = options.subspan(1);
      continue;
    }
    const std::size_t size = load_be<std::uint8_t>(options, 1);
    if (kind == kEndOfOptions || size < 2 || size > options.size()) return;
    if (kind == kMssOption && size == 4) segment.mss = load_be<std::uint16_t>(options, 2);
    if (kind == kWindowScaleOption && size == 3) {
      segment.window_scale = std::min(load_be<std::uint8_t>(options, 2), kLargestWindowScale);
    }
    options = options.subspan(size);
  }
}

}  // namespace

std::optional<TcpSegment> TcpSegment::parse(Bytes in) {
  if (in.size() < kFixedTcpHeaderSize) return std::nullopt;
  const std::size_t announced = std::size_t{4} * (load_be<std::uint8_t>(in, 12) >> 4);
  if (announced < kFixedTcpHeaderSize) return std::nullopt;
  const Bytes header = in.first(std::min(announced, in.size()));
  const auto flags = load_be<std::uint8_t>(in, 13);

  TcpSegment segment{.source_port = load_be<std::uint16_t>(in, 0),
                     .destination_port = load_be<std::uint16_t>(in, 2),
                     .sequence = {load_be<std::uint32_t>(in, 4)},
                     .syn = (flags & kSynFlag) != 0,
                     .fin = (flags & kFinFlag) != 0,
                     .rst = (flags & kRstFlag) != 0,
                     .window = load_be<std::uint16_t>(in, 14),
                     .header_size = announced,
                     .payload = in.subspan(header.size())};
  if ((flags & kAckFlag) != 0) segment.acknowledgement = {load_be<std::uint32_t>(in, 8)};
  if (segment.syn) parse_options(header.subspan(kFixedTcpHeaderSize), segment);
  return segment;
}

}  // namespace iwarp::cm
