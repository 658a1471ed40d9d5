#pragma once

#include <cstdint>
#include <system_error>

#include "trace/rdma_events.hpp"

namespace iwarp::channels::shm {

// Many connections carry a message or two and no more, for which shared memory would not pay.
inline constexpr std::uint64_t kMessagesBeforeSharing = 3;

// For a step towards shared memory. Whatever is not permitted, or has run out, leaves the messages
// on the stream.
template <typename Step>
void attempt(const trace::TraceId& trace_id, Step step) {
  try {
    step();
  } catch (const std::system_error& error) {
    trace::channel(trace_id, "tcp", error.what());
  }
}

}  // namespace iwarp::channels::shm
