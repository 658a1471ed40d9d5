// The channel of a UD queue pair. A request is complete when an sink has taken or dropped it.
#pragma once

#include <memory>

#include "transport/channels/datagram/sink.hpp"
#include "transport/core/queue_pair.hpp"

namespace iwarp::channels {

// Throws as QueuePair::attach() does.
void attach_datagram_channel(core::QueuePair& queue_pair, std::shared_ptr<Router> router);

// False if it waits for a receive: give it again when `waker` is woken. With no waker, it is
// dropped instead.
bool deliver_datagram(core::QueuePair& queue_pair, const wire::Datagram& datagram,
                      const progress::Waker* waker);

}  // namespace iwarp::channels
