#pragma once

#include <cstdint>
#include <memory>

#include "transport/device/queue_pair.hpp"

namespace iwarp::dropin {

// InfiniBand's rdma_cm only passes a queue pair's number on, so programs that want no more than a
// connection make one up. Such a connection gets a queue pair that nobody can post to. Throws in
// strict mode, and for 0, which is what a program that forgot its queue pair passes.
std::shared_ptr<device::QueuePair> stand_in_for_queue_pair(std::uint32_t number);

}  // namespace iwarp::dropin
