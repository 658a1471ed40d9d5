// The channel between two queue pairs of one process, or from one to itself. It has no socket:
// requests and answers are copied through two queues in memory, and the device's scheduler runs it.
#pragma once

#include "transport/core/queue_pair.hpp"

namespace iwarp::channels {

// Throws as QueuePair::attach() does.
void connect_by_loopback(core::QueuePair& first, core::QueuePair& second);

}  // namespace iwarp::channels
