// For the targets whose input or output is text.
#pragma once

#include <algorithm>
#include <string_view>

#include "cm/bytes.hpp"

namespace iwarp::fuzz {

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// No byte of it can command a terminal.
inline bool is_printable(std::string_view text) {
  return std::ranges::all_of(
      text, [](char byte) { return byte == '\n' || (byte >= ' ' && byte <= '~'); });
}

}  // namespace iwarp::fuzz
