// What the reader and the writer agree on. docs/inventory.md describes the format.
#pragma once

#include "tools/inventory/records/fields.hpp"

namespace iwarp::tools::inventory {

inline constexpr PerKind<std::string_view> kOpening{
    {"DEFINE_NODE", "DEFINE_PORT", "DEFINE_PATH", "DEFINE_LINK"}};
inline constexpr std::string_view kAnyOpening =
    "DEFINE_NODE, DEFINE_PORT, DEFINE_PATH or DEFINE_LINK";
inline constexpr std::string_view kClosing = "END";

// Before a key that osmtest would refuse or misread. To osmtest the line is a comment.
inline constexpr std::string_view kExtensionPrefix = "#iwarp:";
// After that mark and outside the records: the file was made from a listing of ibnetdiscover.
inline constexpr std::string_view kFromListing = "FROM_LISTING";

inline constexpr std::size_t kLongestLine = std::size_t{1} << 20;
inline constexpr std::uint64_t kLargestFile = (std::uint64_t{1} << 32) - 1;
inline constexpr std::size_t kMostRecords = 16'000'000;
inline constexpr std::size_t kMostLinesAboveListing = 100'000;
inline constexpr std::size_t kLongestName = 64;  // the size of a NodeDescription

}  // namespace iwarp::tools::inventory
