// The LTTng session that records iwarp's providers into the daemon's working directory.
#pragma once

#include <cstdint>

namespace iwarp::tools {

// Of each buffer, so that they leave most of the room in /dev/shm to others. Throws if there is too
// little.
std::uint64_t buffer_size_for(std::uint64_t room);

void start_session(bool with_messages, std::uint64_t buffer_size);

// Returns, once everything is on disk, how many events the tracer had to discard.
std::uint64_t finish_session();

}  // namespace iwarp::tools
