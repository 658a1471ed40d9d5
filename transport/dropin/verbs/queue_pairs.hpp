#pragma once

#include <memory>
#include <optional>

#include "transport/core/queue_pair.hpp"

namespace iwarp::dropin {

// For rdma_cm, whose commands name a queue pair by its number. If none has it, the result is a
// placeholder, which lasts as long as it is held. `ack_timeout` becomes its attribute `timeout`.
std::shared_ptr<core::QueuePair> claim_queue_pair(std::uint32_t number,
                                                  std::optional<std::uint8_t> ack_timeout);

}  // namespace iwarp::dropin
