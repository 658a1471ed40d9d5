#pragma once

#include <memory>
#include <optional>

#include "transport/device/queue_pair.hpp"

namespace iwarp::dropin {

// For rdma_cm, whose commands name a queue pair by its number. If none has it, see stand_in.hpp.
// `ack_timeout` means nothing over TCP, and is only kept for ibv_query_qp().
std::shared_ptr<device::QueuePair> claim_queue_pair(std::uint32_t number,
                                                    std::optional<std::uint8_t> ack_timeout);

}  // namespace iwarp::dropin
