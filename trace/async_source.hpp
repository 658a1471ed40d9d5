#pragma once

#include <infiniband/verbs.h>

namespace iwarp::trace {

// Null if the event is about something else: a device, a port or another kind of queue.
inline ibv_qp* queue_pair_in(const ibv_async_event& event) {
  switch (event.event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_COMM_EST:
    case IBV_EVENT_SQ_DRAINED:
    case IBV_EVENT_PATH_MIG:
    case IBV_EVENT_PATH_MIG_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED: return event.element.qp;
    default: return nullptr;
  }
}

}  // namespace iwarp::trace
