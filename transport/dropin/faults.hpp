// How faults on demand show in rdma-core's interface: calls that fail, and outages.
#pragma once

#include <infiniband/verbs.h>

#include "trace/trace_id.hpp"
#include "transport/faults/fault.hpp"

namespace iwarp::core {
class QueuePair;
}

namespace iwarp::dropin {

using faults::Verb;

// Throws if this call is to fail, or if it needs the device and that has been removed.
void fail_if_due(Verb verb, const trace::TraceId& trace_id = {});
void fail_if_due(Verb verb, core::QueuePair& queue_pair);
// Puts that check before the calls of the data path that have a fault, and before no others.
void add_failing_operations(verbs_context& context);
void add_failing_operations_everywhere();

// What has taken the port down or the device away, or null.
const faults::Fault* outage();
bool device_is_removed();
// Tells the program's contexts and ids.
void announce_outage(const faults::Fault& cause, bool begins);

}  // namespace iwarp::dropin
