// The LTTng session that records iwarp's providers into the daemon's working directory.
#pragma once

#include <cstdint>

namespace iwarp::tools {

void start_session(bool with_messages);

// Returns, once everything is on disk, how many events the tracer had to discard.
std::uint64_t finish_session();

}  // namespace iwarp::tools
