#include "trace/verb_events.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <atomic>
#include <string>

#include "trace/rdma_provider.hpp"
#include "trace/record_safely.hpp"
#include "trace/stacking.hpp"

namespace iwarp::trace {
namespace {

constinit std::atomic<bool> has_recorded_datagram{false};
constinit thread_local std::pair<const char*, int> last_failed_post{};

const char* name_of(ibv_qp_type type) {
  switch (type) {
    case IBV_QPT_RC: return "RC";
    case IBV_QPT_UC: return "UC";
    case IBV_QPT_UD: return "UD";
    case IBV_QPT_XRC_SEND:
    case IBV_QPT_XRC_RECV: return "XRC";
    default: return "other";
  }
}

void print_gid(const ibv_gid& gid, QpChange::GidText& text) {
  if (std::ranges::any_of(gid.raw, [](std::uint8_t byte) { return byte != 0; }))
    ::inet_ntop(AF_INET6, gid.raw, text.data(), static_cast<socklen_t>(text.size()));
}

// Programs leave the rest of the structure uninitialised.
QpChange change_of(const ibv_qp& qp, const ibv_qp_attr& given, int mask, PortQuery query) {
  QpChange change{.mask = static_cast<std::uint32_t>(mask)};
  const auto has = [mask](int attribute) { return (mask & attribute) != 0; };
  if (has(IBV_QP_STATE)) change.state = parse_qp_state(given.qp_state);
  if (has(IBV_QP_DEST_QPN)) change.dest_qp_num = given.dest_qp_num;
  if (has(IBV_QP_SQ_PSN)) change.sq_psn = given.sq_psn;
  if (has(IBV_QP_RQ_PSN)) change.rq_psn = given.rq_psn;
  if (has(IBV_QP_PATH_MTU)) change.path_mtu = 128U << std::min(given.path_mtu, IBV_MTU_4096);
  if (has(IBV_QP_ACCESS_FLAGS)) change.qp_access_flags = given.qp_access_flags;
  if (has(IBV_QP_TIMEOUT)) change.timeout = given.timeout;
  if (has(IBV_QP_RETRY_CNT)) change.retry_cnt = given.retry_cnt;
  if (has(IBV_QP_RNR_RETRY)) change.rnr_retry = given.rnr_retry;
  if (qp.qp_type == IBV_QPT_UD || !has(IBV_QP_AV | IBV_QP_PORT)) return change;

  const ibv_ah_attr& path = given.ah_attr;
  const bool is_global = has(IBV_QP_AV) && path.is_global != 0;
  if (has(IBV_QP_AV)) change.dlid = path.dlid;
  if (is_global) print_gid(path.grh.dgid, change.dgid);
  const PortAddress own = query(qp.context, has(IBV_QP_AV) ? path.port_num : given.port_num,
                                is_global ? path.grh.sgid_index : 0);
  print_gid(own.gid, change.gid);
  change.lid = own.lid;
  return change;
}

}  // namespace

void qp_create(const ibv_qp& qp) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, qp_create)) return;
  record_safely([&] {
    lttng_ust_tracepoint(iwarp_rdma, qp_create, Label{TraceId{}}, qp.qp_num,
                         qp.context->device->name, name_of(qp.qp_type));
  });
}

void qp_modify(const TraceId& trace_id, const ibv_qp& qp, const ibv_qp_attr& given, int mask,
               PortQuery query) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, qp_modify)) return;
  record_safely([&] {
    const QpChange change = change_of(qp, given, mask, query);
    lttng_ust_tracepoint(iwarp_rdma, qp_modify, Label{trace_id}, qp.qp_num,
                         qp.context->device->name, change);
  });
}

void qp_destroy(const TraceId& trace_id, const ibv_qp& qp) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, qp_destroy)) return;
  record_safely([&] {
    lttng_ust_tracepoint(iwarp_rdma, qp_destroy, Label{trace_id}, qp.qp_num,
                         qp.context->device->name);
  });
}

void datagram(const ibv_qp& qp) {
  if (!lttng_ust_tracepoint_enabled(iwarp_rdma, first_datagram) || leaves_calls_to_tracer ||
      has_recorded_datagram.load(std::memory_order_relaxed) ||
      has_recorded_datagram.exchange(true)) {
    return;
  }
  record_safely(
      [&] { lttng_ust_tracepoint(iwarp_rdma, first_datagram, Label{TraceId{}}, qp.qp_num); });
}

void verb_error(const char* verb, int error, std::string_view reason) {
  if (leaves_calls_to_tracer || !lttng_ust_tracepoint_enabled(iwarp_rdma, verb_error)) return;
  const std::pair failure{verb, error};
  if (is_post(verb) && std::exchange(last_failed_post, failure) == failure) return;
  record_safely([&] {
    lttng_ust_tracepoint(iwarp_rdma, verb_error, Label{TraceId{}}, verb, error,
                         std::string{reason.empty() ? kNone : reason}.c_str());
  });
}

}  // namespace iwarp::trace
