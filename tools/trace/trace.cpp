#include "tools/trace/trace.hpp"

#include <cstdlib>
#include <stdexcept>

#include "tools/common/installation.hpp"
#include "tools/run/launch.hpp"
#include "tools/run/run.hpp"

namespace iwarp::tools {

int trace_program(const TraceRequest& request) {
  if (request.directory.empty()) throw std::invalid_argument{"--output needs a directory"};
  // A run inside this one would start a recording of its own, and be missing from ours.
  unsetenv(kTraceVariable);
  // The drop-in library forwards no verb, so behind it the tracer would see none.
  preload(installed("lib/libiwarp-trace.so"), /*ahead_of=*/kDropInLibrary);
  return launch(
      request.program,
      Tracing{request.directory, request.messages ? Detail::messages : Detail::connections});
}

}  // namespace iwarp::tools
