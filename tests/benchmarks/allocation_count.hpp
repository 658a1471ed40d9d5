#pragma once

#include <cstdint>

namespace iwarp::test {

// Calls of malloc and its kin so far, by every thread and library. operator new is among the
// callers.
std::uint64_t allocation_count();

}  // namespace iwarp::test
