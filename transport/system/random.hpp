#pragma once

#include <sys/random.h>

#include "transport/system/descriptor.hpp"

namespace iwarp {

// A value that a peer cannot predict.
template <typename Value>
Value unpredictable() {
  Value value{};
  while (::getrandom(&value, sizeof value, 0) != sizeof value) {
    if (errno != EINTR) throw_error(errno, "getrandom");
  }
  return value;
}

}  // namespace iwarp
