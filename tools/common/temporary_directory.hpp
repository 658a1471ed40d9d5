#pragma once

#include <filesystem>
#include <string>

namespace iwarp::tools {

// Makes PARENT/PREFIX-XXXXXX, for its owner alone. Throws std::system_error.
std::filesystem::path make_temporary_directory(const std::string& prefix,
                                               const std::string& parent);
// The same in TMPDIR, or else in /tmp.
std::filesystem::path make_temporary_directory(const std::string& prefix);

}  // namespace iwarp::tools
