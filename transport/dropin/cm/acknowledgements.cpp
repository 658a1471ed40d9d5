// An acknowledgement never leaves librdmacm, so this is its one function that we stand in front of,
// and only to record it.

#include "trace/call_events.hpp"
#include "trace/format.hpp"
#include "trace/id_addresses.hpp"
#include "trace/underlying.hpp"
#include "trace/unnoticed.hpp"
#include "transport/dropin/cm/commands.hpp"
#include "transport/dropin/front.hpp"

namespace iwarp::dropin {

IWARP_EXPORT int rdma_ack_cm_event(rdma_cm_event* event) {
  IWARP_UNDERLYING_CM(rdma_ack_cm_event);
  if (event != nullptr && trace::records_acks()) {
    trace::unnoticed([event] {
      // Only a request's addresses are safe to read: rdma_resolve_addr writes them when its event
      // may already be with another thread.
      const rdma_cm_id& id = *event->id;
      auto subject = subject_of_id(reinterpret_cast<std::uintptr_t>(&id));
      if (!subject)
        subject = subject_of_request(trace::local_address(id), trace::remote_address(id));
      trace::ack(*subject, trace::parse_rdma_cm_event(event->event));
    });
  }
  return underlying(event);
}

}  // namespace iwarp::dropin
