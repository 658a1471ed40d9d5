// A mistake as a Terminate names it: RFC 5040 section 7, RFC 5041 section 7, RFC 5044 section 8
// and RFC 6581 section 8.
#pragma once

#include <cstdint>

namespace iwarp::wire {

struct Violation {
  enum Layer : std::uint8_t { rdmap = 0, ddp = 1, mpa = 2 };

  std::uint8_t layer = 0;
  std::uint8_t type = 0;
  std::uint8_t code = 0;

  bool operator==(const Violation&) const = default;
};

// In words, for any value.
const char* describe(Violation violation);

inline constexpr Violation kLocalFailure{0, 0, 0x00};
inline constexpr Violation kSourceStagInvalid{0, 1, 0x00};
inline constexpr Violation kSourceOutOfBounds{0, 1, 0x01};
inline constexpr Violation kAccessDenied{0, 1, 0x02};
inline constexpr Violation kSourceStagForeign{0, 1, 0x03};
inline constexpr Violation kSourceOffsetWraps{0, 1, 0x04};
inline constexpr Violation kInvalidationDenied{0, 1, 0x09};
inline constexpr Violation kBadRdmapVersion{0, 2, 0x05};
inline constexpr Violation kUnexpectedOpcode{0, 2, 0x06};
inline constexpr Violation kStreamFailure{0, 2, 0x07};
inline constexpr Violation kCannotInvalidate{0, 2, 0x09};
inline constexpr Violation kMalformedMessage{0, 2, 0xFF};

inline constexpr Violation kSegmentTooShort{1, 0, 0x00};
inline constexpr Violation kSinkStagInvalid{1, 1, 0x00};
inline constexpr Violation kSinkOutOfBounds{1, 1, 0x01};
inline constexpr Violation kSinkStagForeign{1, 1, 0x02};
inline constexpr Violation kSinkOffsetWraps{1, 1, 0x03};
inline constexpr Violation kBadTaggedVersion{1, 1, 0x04};
inline constexpr Violation kBadQueue{1, 2, 0x01};
inline constexpr Violation kNoBuffer{1, 2, 0x02};
inline constexpr Violation kBadMsn{1, 2, 0x03};
inline constexpr Violation kBadMessageOffset{1, 2, 0x04};
inline constexpr Violation kMessageTooLong{1, 2, 0x05};
inline constexpr Violation kBadUntaggedVersion{1, 2, 0x06};

inline constexpr Violation kBadCrc{2, 0, 0x02};
inline constexpr Violation kBadMarker{2, 0, 0x03};
inline constexpr Violation kInsufficientIrd{2, 0, 0x06};
inline constexpr Violation kNoMatchingRtr{2, 0, 0x07};

// The peer was refused access to memory.
constexpr bool is_protection_error(Violation violation) {
  return violation.layer <= Violation::ddp && violation.type == 1 && violation != kBadTaggedVersion;
}

}  // namespace iwarp::wire
