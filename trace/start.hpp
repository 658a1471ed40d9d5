#pragma once

namespace iwarp::trace {

// Marks the first use of RDMA. Until then no tracepoint is on, and LTTng is not in the process.
// Each library calls it for itself, holding no lock that fork() takes. It leaves errno alone, and
// is no cancellation point.
void start();

namespace rds {
void start();
}

}  // namespace iwarp::trace
