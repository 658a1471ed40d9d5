// Values as they read in a sentence.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "cm/bytes.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::tools {

// With its first letter in upper case.
std::string capitalised(std::string text);
// "1 Send", "2 Sends".
std::string counted(std::uint64_t count, std::string_view noun);
// To three digits: "41 us", "1.25 ms", "10.0 s".
std::string duration_text(std::chrono::nanoseconds duration);
// Of an errno value with either sign: "EMFILE (Too many open files)".
std::string error_text(int error);
// The first bytes: in quotes if they are text, else in hex.
std::string quoted(Bytes bytes);
// Layer, type and code: "1/2/2".
std::string numbers_of(wire::Violation violation);

}  // namespace iwarp::tools
