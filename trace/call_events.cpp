#include "trace/call_events.hpp"

#include "trace/rdma_provider.hpp"
#include "trace/stacking.hpp"
#include "trace/unnoticed.hpp"

namespace iwarp::trace {
namespace {

const char* name_of(DeviceChange change) {
  if (change == DeviceChange::opened) return "opened";
  return change == DeviceChange::closed ? "closed" : "removed";
}

}  // namespace

Wait::Wait(const char* call, const Subject& subject) : call_{call}, subject_{subject} {
  if (!records_waits()) return;
  unnoticed([&] { lttng_ust_tracepoint(iwarp_rdma, wait_begin, Label{subject_}, call_); });
}

Wait::~Wait() {
  if (!records_waits()) return;
  unnoticed([&] { lttng_ust_tracepoint(iwarp_rdma, wait_end, Label{subject_}, call_, error_); });
}

void device(const char* name, DeviceChange change, int error) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, device, Label{Subject{}}, name, name_of(change), error,
                       *program_invocation_short_name != 0 ? program_invocation_short_name : kNone);
}

void ack(const Subject& subject, const char* event) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, ack, Label{subject}, event);
}

void completion_ack(unsigned count) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, completion_ack)) return;
  unnoticed([&] { lttng_ust_tracepoint(iwarp_rdma, completion_ack, Label{Subject{}}, count); });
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
