// What a Recording and its recorder say to each other.
//
//   iwarp-recorder DIRECTORY messages|connections
//
// The recorder prints one line: "ready LTTNG_HOME", or why it cannot record. It then records until
// its standard input ends. Before that, the input may bring kDetach and then kAllHaveEnded.
#pragma once

#include <string_view>

namespace iwarp::tools {

inline constexpr const char* kWithMessages = "messages";
inline constexpr const char* kWithoutMessages = "connections";
inline constexpr std::string_view kReady = "ready ";

// The command returns while processes of the program still run.
inline constexpr char kDetach = 'a';
inline constexpr char kAllHaveEnded = 'e';

}  // namespace iwarp::tools
