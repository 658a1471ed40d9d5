// iwarp demo: real connections, good and bad, traced and explained.
#pragma once

#include <filesystem>

namespace iwarp::tools {

// With an empty `output`, the trace and its HTML report go to a new temporary directory.
int demo(const std::filesystem::path& output);

}  // namespace iwarp::tools
