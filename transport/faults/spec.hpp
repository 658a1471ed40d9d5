// The language of `--fault`, described in docs/faults.md.
#pragma once

#include <string_view>
#include <vector>

#include "transport/faults/fault.hpp"

namespace iwarp::faults {

// While a program runs, a fault need not say when: it then acts at once.
enum class Given : std::uint8_t { at_start, while_running };

// Semicolons separate the faults. Throws std::invalid_argument, with the place marked.
std::vector<Fault> parse_specs(std::string_view text, Given given = Given::at_start);

}  // namespace iwarp::faults
