// For a file that defines tracepoints, after its providers.
#pragma once

#include <lttng/tracepoint.h>

namespace iwarp::trace {

// As a process exits, LTTng's destructors clear the function pointers that other threads in a
// tracepoint are about to call. One more user keeps them from it, and the probes still detach in
// safety. tracepoint_disable_destructors() would leave the tracepoints calling freed events.
//
// Call it from a destructor of a library that is never unloaded. Destructors run in the reverse
// order of their definitions, so that one precedes LTTng's.
static inline void outlast_exit() { ++lttng_ust_tracepoint_ptrs_registered; }

}  // namespace iwarp::trace
