// Counts, times and sizes on the command line. Each reader throws std::invalid_argument.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "tools/rds/stress/plan.hpp"

namespace iwarp::tools::rds {

// From 1 to `most`.
std::uint64_t read_count(std::string_view text, std::uint64_t most);
// "1.5" is seconds. The units are s, ms and us, or as rds-ping has them, sec, msec and usec.
std::chrono::nanoseconds read_time(std::string_view text);
// "1024", "64K" or "8-1M".
Sizes read_sizes(std::string_view text);

}  // namespace iwarp::tools::rds
