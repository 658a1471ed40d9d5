#pragma once

#include <stdexcept>

namespace iwarp::benchmarks {

// A benchmark that took an error path would report a fine time. SkipWithError would let the program
// succeed, so this ends it.
inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error{claim};
}

}  // namespace iwarp::benchmarks
