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
      const Address local = trace::local_address(*event->id);
      const Address remote = trace::remote_address(*event->id);
      const std::uint64_t node =
          node_of(reinterpret_cast<std::uintptr_t>(event->id), local, remote);
      trace::ack({node, local, remote}, trace::parse_rdma_cm_event(event->event));
    });
  }
  return underlying(event);
}

}  // namespace iwarp::dropin
