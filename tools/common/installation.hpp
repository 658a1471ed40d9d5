// The command's libraries and helper programs, found relative to its own executable.
#pragma once

#include <filesystem>

namespace iwarp::tools {

// `file` is named as in the build tree, like "lib/libiwarp-dropin.so". Throws if it is missing.
std::filesystem::path installed(const std::filesystem::path& file);

// Makes the programs started from now on load `library`, after those that are preloaded already.
// A bare name is left for the dynamic loader to find. If one with the file name of `ahead_of` is
// among them, `library` goes just before that one.
void preload(const std::filesystem::path& library, const std::filesystem::path& ahead_of = {});

}  // namespace iwarp::tools
