// What two readings of an error counter say. A counter stops at its largest value, and anyone may
// reset it.
#pragma once

#include "tools/inventory/records/fields.hpp"

namespace iwarp::tools::inventory {

struct Growth {
  Growth(const Field& counter, std::uint64_t before, std::uint64_t after)
      : was_reset{after < before},
        is_saturated{after == counter.largest()},
        at_least{was_reset ? after : after - before} {}

  // It shows no errors, but there may have been some.
  bool is_unknown() const { return at_least == 0 && (was_reset || is_saturated); }

  bool was_reset;
  bool is_saturated;
  std::uint64_t at_least;
};

}  // namespace iwarp::tools::inventory
