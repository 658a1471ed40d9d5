#include "trace/call_events.hpp"

#include "trace/rdma_provider.hpp"
#include "trace/record_safely.hpp"
#include "trace/stacking.hpp"

namespace iwarp::trace {
namespace {

const char* name_of(DeviceChange change) {
  if (change == DeviceChange::opened) return "opened";
  return change == DeviceChange::closed ? "closed" : "removed";
}

}  // namespace

Wait::Wait(const char* call, const TraceId& trace_id) : call_{call}, trace_id_{trace_id} {
  if (!records_waits()) return;
  record_safely([&] { lttng_ust_tracepoint(iwarp_rdma, wait_begin, Label{trace_id_}, call_); });
}

Wait::~Wait() {
  if (!records_waits()) return;
  record_safely(
      [&] { lttng_ust_tracepoint(iwarp_rdma, wait_end, Label{trace_id_}, call_, error_); });
}

void device(const char* name, DeviceChange change, int error) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, device, Label{TraceId{}}, name, name_of(change), error,
                       *program_invocation_short_name != 0 ? program_invocation_short_name : kNone);
}

void ack(const TraceId& trace_id, const char* event) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, ack, Label{trace_id}, event);
}

void completion_ack(unsigned count) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, completion_ack)) return;
  record_safely([&] { lttng_ust_tracepoint(iwarp_rdma, completion_ack, Label{TraceId{}}, count); });
}

bool records_waits() {
  return !leaves_calls_to_tracer && (lttng_ust_tracepoint_enabled(iwarp_rdma, wait_begin) ||
                                     lttng_ust_tracepoint_enabled(iwarp_rdma, wait_end));
}

bool records_acks() {
  return !leaves_calls_to_tracer && lttng_ust_tracepoint_enabled(iwarp_rdma, ack);
}

bool records_posts() { return lttng_ust_tracepoint_enabled(iwarp_rdma, post); }

bool records_completions() { return lttng_ust_tracepoint_enabled(iwarp_rdma, completion); }

}  // namespace iwarp::trace
