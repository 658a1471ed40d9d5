// iwarp trace: a program on whatever devices the system has, recorded by the pass-through tracer.
#pragma once

#include <string>

#include "tools/common/child.hpp"

namespace iwarp::tools {

struct TraceRequest {
  Arguments program;
  std::string directory;
  bool messages = false;
};

// Returns an exit code only if the program could not be started.
int trace_program(const TraceRequest& request);

}  // namespace iwarp::tools
