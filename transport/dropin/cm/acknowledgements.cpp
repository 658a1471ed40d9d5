// An acknowledgement never leaves librdmacm, nor does the wait for one. So we interpose
// these few of its functions, to record the calls.

#include <utility>

#include "trace/call_events.hpp"
#include "trace/format.hpp"
#include "trace/id_addresses.hpp"
#include "trace/record_safely.hpp"
#include "trace/underlying.hpp"
#include "transport/dropin/cm/commands.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/waits.hpp"

namespace iwarp::dropin {

IWARP_EXPORT int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  IWARP_UNDERLYING_CM(rdma_get_cm_event);
  const Blocked blocked{__func__, Blocked::For::event};
  const int result = underlying(channel, event);
  if (result != 0) return result;
  const rdma_cm_event& taken = **event;
  note_event_taken(&taken, taken.event,
                   taken.event == RDMA_CM_EVENT_CONNECT_REQUEST ? taken.listen_id : taken.id);
  return 0;
}

IWARP_EXPORT int rdma_destroy_id(rdma_cm_id* id) {
  IWARP_UNDERLYING_CM(rdma_destroy_id);
  // librdmacm acknowledges a synchronous id's last event only after the destruction has begun. A
  // trace that ended in between would blame the program.
  if (id->event != nullptr && trace::records_acks())
    rdma_ack_cm_event(std::exchange(id->event, nullptr));
  const Blocked blocked{__func__, Blocked::For::cm_acknowledgement, id};
  return underlying(id);
}

IWARP_EXPORT int rdma_migrate_id(rdma_cm_id* id, rdma_event_channel* channel) {
  IWARP_UNDERLYING_CM(rdma_migrate_id);
  const Blocked blocked{__func__, Blocked::For::cm_acknowledgement, id};
  return underlying(id, channel);
}

IWARP_EXPORT int rdma_ack_cm_event(rdma_cm_event* event) {
  IWARP_UNDERLYING_CM(rdma_ack_cm_event);
  if (event != nullptr && trace::records_acks()) {
    trace::record_safely([event] {
      // Only a request's addresses are safe to read: rdma_resolve_addr writes them when its event
      // may already be with another thread.
      const rdma_cm_id& id = *event->id;
      auto trace_id = trace_id_of_id(reinterpret_cast<std::uintptr_t>(&id));
      if (!trace_id)
        trace_id = trace_id_of_request(trace::local_address(id), trace::remote_address(id));
      trace::ack(*trace_id, trace::parse_rdma_cm_event(event->event));
    });
  }
  note_event_acknowledged(event);
  return underlying(event);
}

}  // namespace iwarp::dropin
