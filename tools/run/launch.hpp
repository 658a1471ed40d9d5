// Handing over to the user's program, as `run` and `trace` both do.
#pragma once

#include <optional>
#include <string>

#include "tools/common/child.hpp"
#include "tools/record/recording.hpp"

namespace iwarp::tools {

struct Tracing {
  std::string directory;
  Detail detail;
};

// Becomes the program or, to record it, stays above it and ends as it does. Returns an exit
// code only if the program could not be started.
int launch(const Arguments& program, const std::optional<Tracing>& tracing);

}  // namespace iwarp::tools
