// The three commands.
#pragma once

#include <chrono>

#include "iwarp/rds.hpp"
#include "tools/rds/request.hpp"

namespace iwarp::tools::rds {

using Clock = std::chrono::steady_clock;
using iwarp::rds::Endpoint;
using iwarp::rds::Node;
using iwarp::rds::Snapshot;
using iwarp::rds::Socket;

// Each returns the exit code, and throws if it cannot do its job.
int perform(const PingRequest& request);
int perform(const StressRequest& request);
int perform(const InfoRequest& request);

}  // namespace iwarp::tools::rds
