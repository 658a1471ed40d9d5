#include "trace/rdma_events.hpp"

#include "trace/rdma_provider.hpp"
#include "trace/stacking.hpp"

namespace iwarp::trace {

void cm_call(const TraceId& trace_id, std::uint64_t cm_id, const char* call, int error) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, cm_call, Label{trace_id}, cm_id, call, error);
}

void cm_event(const TraceId& trace_id, std::uint64_t cm_id, std::uint32_t event, int status,
              Bytes private_data) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, cm_event, Label{trace_id}, cm_id, parse_rdma_cm_event(event),
                       status, print_hex(private_data).c_str());
}

void qp_state(const TraceId& trace_id, std::uint32_t qp, std::uint32_t state) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, qp_state, Label{trace_id}, qp, parse_qp_state(state));
}

void async_event(const TraceId& trace_id, std::uint32_t qp, std::uint32_t event,
                 const char* device) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, async_event, Label{trace_id}, qp, parse_async_event(event),
                       device);
}

void stall(const TraceId& trace_id, std::uint32_t qp, Awaited awaited, bool begins) {
  lttng_ust_tracepoint(iwarp_rdma, stall, Label{trace_id}, qp,
                       awaited == Awaited::receive ? "receive" : "initiator",
                       begins ? "begins" : "ends");
}

void posted_in_error(const TraceId& trace_id, std::uint32_t qp) {
  lttng_ust_tracepoint(iwarp_rdma, posted_in_error, Label{trace_id}, qp);
}

void channel(const TraceId& trace_id, const char* name, const char* reason) {
  lttng_ust_tracepoint(iwarp_rdma, channel, Label{trace_id}, name, reason);
}

void unsupported(const TraceId& trace_id, const char* what) {
  lttng_ust_tracepoint(iwarp_rdma, unsupported, Label{trace_id}, what);
}

void message_counts(const TraceId& trace_id, const MessageCounts& counts) {
  lttng_ust_tracepoint(iwarp_rdma, message_counts, Label{trace_id}, counts.send, counts.write,
                       counts.read_request, counts.read_response);
}

bool records_messages() {
  return lttng_ust_tracepoint_enabled(iwarp_rdma, post) ||
         lttng_ust_tracepoint_enabled(iwarp_rdma, completion);
}

void post(const TraceId& trace_id, const Work& work) {
  if (leaves_calls_to_tracer) return;
  lttng_ust_tracepoint(iwarp_rdma, post, Label{trace_id}, work.qp, work.id, work.opcode,
                       work.length);
}

void completion(const TraceId& trace_id, const Work& work, std::uint32_t status) {
  if (leaves_calls_to_tracer) return;
  if (status == 0) {
    lttng_ust_tracepoint(iwarp_rdma, completion, Label{trace_id}, work.qp, work.id, work.opcode,
                         work.length);
  } else {
    lttng_ust_tracepoint(iwarp_rdma, completion_error, Label{trace_id}, work.qp, work.id,
                         work.opcode, parse_wc_status(status), work.device);
  }
}

}  // namespace iwarp::trace
