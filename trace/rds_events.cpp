// Also defines the tracepoints. Their probes are in probes/module.cpp.
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE

#include "trace/rds_events.hpp"

#include "trace/rds_provider.hpp"
#include "trace/registration.hpp"
#include "trace/start.hpp"

namespace iwarp::trace::rds {

void start() { register_tracepoints_once(); }

void listener(const RdsTraceId& trace_id, const char* change, int error) {
  lttng_ust_tracepoint(iwarp_rds, listener, RdsLabel{trace_id}, change, error);
}

void connecting(const RdsTraceId& trace_id, const char* role) {
  lttng_ust_tracepoint(iwarp_rds, connecting, RdsLabel{trace_id}, role);
}

void up(const RdsTraceId& trace_id, const char* role, std::uint64_t reconnects,
        std::uint64_t resent) {
  lttng_ust_tracepoint(iwarp_rds, up, RdsLabel{trace_id}, role, reconnects, resent);
}

void down(const RdsTraceId& trace_id, const char* state, const Cause& cause) {
  lttng_ust_tracepoint(iwarp_rds, down, RdsLabel{trace_id}, state, cause.kind, cause.name,
                       cause.number, cause.status);
}

void back_off(const RdsTraceId& trace_id, std::uint32_t failures, std::chrono::microseconds delay) {
  lttng_ust_tracepoint(iwarp_rds, back_off, RdsLabel{trace_id}, failures, delay.count());
}

void reject(const RdsTraceId& trace_id, const char* reason) {
  lttng_ust_tracepoint(iwarp_rds, reject, RdsLabel{trace_id}, reason);
}

void peer_restarted(const RdsTraceId& trace_id, std::uint64_t in_doubt) {
  lttng_ust_tracepoint(iwarp_rds, peer_restarted, RdsLabel{trace_id}, in_doubt);
}

void abandoned(const RdsTraceId& trace_id, std::uint64_t messages) {
  lttng_ust_tracepoint(iwarp_rds, abandoned, RdsLabel{trace_id}, messages);
}

void congestion(const RdsTraceId& trace_id, std::uint16_t port, bool congested) {
  lttng_ust_tracepoint(iwarp_rds, congestion, RdsLabel{trace_id}, port, congested);
}

void cm_event(const RdsTraceId& trace_id, std::uint32_t event, int status) {
  lttng_ust_tracepoint(iwarp_rds, cm_event, RdsLabel{trace_id}, parse_rdma_cm_event(event), event,
                       status);
}

void completion_error(const RdsTraceId& trace_id, const char* opcode, std::uint32_t status,
                      std::uint32_t vendor_error) {
  lttng_ust_tracepoint(iwarp_rds, completion_error, RdsLabel{trace_id}, opcode,
                       parse_wc_status(status), status, vendor_error);
}

void async_event(const RdsTraceId& trace_id, const char* device, std::uint32_t event) {
  lttng_ust_tracepoint(iwarp_rds, async_event, RdsLabel{trace_id}, device, parse_async_event(event),
                       event);
}

void device(const RdsTraceId& trace_id, const char* name, const char* change) {
  lttng_ust_tracepoint(iwarp_rds, device, RdsLabel{trace_id}, name, change);
}

void clamp(const RdsTraceId& trace_id, const char* device, const char* tunable,
           std::uint32_t wanted, std::uint32_t granted) {
  lttng_ust_tracepoint(iwarp_rds, clamp, RdsLabel{trace_id}, device, tunable, wanted, granted);
}

}  // namespace iwarp::trace::rds
