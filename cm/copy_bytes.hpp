#pragma once

#include "cm/bytes.hpp"

namespace iwarp {

// To the front of `to`. From a const source, libstdc++ 12's std::ranges::copy goes byte by byte.
inline void copy_bytes(Bytes from, MutableBytes to) {
  assert(from.size() <= to.size());
  if (!from.empty()) std::memcpy(to.data(), from.data(), from.size());
}

}  // namespace iwarp
