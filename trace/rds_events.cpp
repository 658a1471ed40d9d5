// Also defines the tracepoints. Their probes are in probes/module.cpp.
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE

#include "trace/rds_events.hpp"

#include "trace/rds_provider.hpp"
#include "trace/registration.hpp"
#include "trace/start.hpp"

namespace iwarp::trace::rds {

void start() { register_tracepoints_once(); }

void listener(const RdsSubject& subject, const char* change, int error) {
  lttng_ust_tracepoint(iwarp_rds, listener, RdsLabel{subject}, change, error);
}

void connecting(const RdsSubject& subject, const char* role) {
  lttng_ust_tracepoint(iwarp_rds, connecting, RdsLabel{subject}, role);
}

void up(const RdsSubject& subject, const char* role, std::uint64_t reconnects,
        std::uint64_t resent) {
  lttng_ust_tracepoint(iwarp_rds, up, RdsLabel{subject}, role, reconnects, resent);
}

void down(const RdsSubject& subject, const char* state, const Cause& cause) {
  lttng_ust_tracepoint(iwarp_rds, down, RdsLabel{subject}, state, cause.kind, cause.name,
                       cause.number, cause.status);
}

void back_off(const RdsSubject& subject, std::uint32_t failures, std::chrono::microseconds delay) {
  lttng_ust_tracepoint(iwarp_rds, back_off, RdsLabel{subject}, failures, delay.count());
}

void reject(const RdsSubject& subject, const char* reason) {
  lttng_ust_tracepoint(iwarp_rds, reject, RdsLabel{subject}, reason);
}

void peer_restarted(const RdsSubject& subject, std::uint64_t in_doubt) {
  lttng_ust_tracepoint(iwarp_rds, peer_restarted, RdsLabel{subject}, in_doubt);
}

void abandoned(const RdsSubject& subject, std::uint64_t messages) {
  lttng_ust_tracepoint(iwarp_rds, abandoned, RdsLabel{subject}, messages);
}

void congestion(const RdsSubject& subject, std::uint16_t port, bool congested) {
  lttng_ust_tracepoint(iwarp_rds, congestion, RdsLabel{subject}, port, congested);
}

void cm_event(const RdsSubject& subject, std::uint32_t event, int status) {
  lttng_ust_tracepoint(iwarp_rds, cm_event, RdsLabel{subject}, parse_rdma_cm_event(event), event,
                       status);
}

void completion_error(const RdsSubject& subject, const char* opcode, std::uint32_t status,
                      std::uint32_t vendor_error) {
  lttng_ust_tracepoint(iwarp_rds, completion_error, RdsLabel{subject}, opcode,
                       parse_wc_status(status), status, vendor_error);
}

void async_event(const RdsSubject& subject, const char* device, std::uint32_t event) {
  lttng_ust_tracepoint(iwarp_rds, async_event, RdsLabel{subject}, device, parse_async_event(event),
                       event);
}

void device(const RdsSubject& subject, const char* name, const char* change) {
  lttng_ust_tracepoint(iwarp_rds, device, RdsLabel{subject}, name, change);
}

void clamp(const RdsSubject& subject, const char* device, const char* tunable, std::uint32_t wanted,
           std::uint32_t granted) {
  lttng_ust_tracepoint(iwarp_rds, clamp, RdsLabel{subject}, device, tunable, wanted, granted);
}

}  // namespace iwarp::trace::rds
