// How the commands report trouble. Whatever stops a command is thrown, and main() prints it.
#pragma once

#include <cstdio>
#include <string>

namespace iwarp::tools {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFoundFailure = 1;
inline constexpr int kExitCouldNotWork = 2;

inline void say(const std::string& message) {
  std::fprintf(stderr, "iwarp: %s\n", message.c_str());
}

}  // namespace iwarp::tools
