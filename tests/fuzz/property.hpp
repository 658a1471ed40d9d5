// How a target or a simulation says that something which must always hold does not.
#pragma once

#include <stdexcept>

namespace iwarp::fuzz {

// It ends the fuzzer, which keeps the input, and fails a test.
struct BrokenProperty : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* property) {
  if (!holds) throw BrokenProperty{property};
}

}  // namespace iwarp::fuzz
