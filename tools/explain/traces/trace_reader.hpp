// Reads a stored trace through libbabeltrace2.
#pragma once

#include "tools/explain/evidence/evidence.hpp"
#include "tools/explain/traces/catalogue.hpp"

namespace iwarp::tools {

// Adds the trace's ends and listeners, as far as it can be read, and what it lacks.
void read_trace(const StoredTrace& trace, Evidence& evidence, const ProgressSink& progress);

}  // namespace iwarp::tools
