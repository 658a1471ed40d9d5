#pragma once

#include "cm/bytes.hpp"

namespace iwarp {

// RFC 1071, going on from `sum`. Words of 32 bits fold to the same result, in half the steps.
inline std::uint16_t ones_complement_sum(Bytes bytes, std::uint64_t sum = 0) {
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) sum += load_be<std::uint32_t>(bytes, 0);
  for (; bytes.size() >= 2; bytes = bytes.subspan(2)) sum += load_be<std::uint16_t>(bytes, 0);
  if (!bytes.empty()) sum += std::uint64_t{load_be<std::uint8_t>(bytes, 0)} << 8;
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<std::uint16_t>(sum);
}

}  // namespace iwarp
