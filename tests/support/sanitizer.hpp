// Known only when linked, since a test's own code is the same with AddressSanitizer and without.
#pragma once

#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace iwarp::test {

inline bool is_sanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

}  // namespace iwarp::test
