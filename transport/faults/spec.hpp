// The language of `--fault`, described in docs/faults.md.
#pragma once

#include <string_view>
#include <vector>

#include "transport/faults/fault.hpp"

namespace iwarp::faults {

// Semicolons separate the faults. Throws std::invalid_argument, with the place marked.
std::vector<Fault> parse_specs(std::string_view text);

}  // namespace iwarp::faults
