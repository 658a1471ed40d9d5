#pragma once

#include <cstdint>

namespace iwarp {

/// A steering tag: the key to a memory region, for local and for remote use.
enum class Stag : std::uint32_t {};

}  // namespace iwarp
