// Files that people take for an inventory or a listing.
#pragma once

#include <string_view>

namespace iwarp::tools::inventory {

// How the file of `ibnetdiscover --cache` begins.
inline constexpr std::string_view kCacheMagic = "\x2B\x83\xE7\x8F";

// "the output of ibstat", if this line gives that away. Otherwise empty.
std::string_view other_kind_of(std::string_view line, bool is_first);

}  // namespace iwarp::tools::inventory
