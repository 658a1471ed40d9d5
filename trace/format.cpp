#include "trace/format.hpp"

#include <array>

namespace iwarp::trace {
namespace {

template <typename Value, std::size_t size>
const char* look_up(const std::array<const char*, size>& names, Value value,
                    const char* fallback = "Unknown") {
  const auto index = static_cast<std::size_t>(value);
  return index < size ? names[index] : fallback;
}

}  // namespace

std::string print_ip_addr(const Address& address) { return address.to_string(); }

const char* parse_cm_state(cm::State state) {
  // MPAREJ_RECVD is spelled as irdma prints it.
  static constexpr std::array kNames{"UNKNOWN",
                                     "INITED",
                                     "LISTENING",
                                     "SYN_RCVD",
                                     "SYN_SENT",
                                     "ONE_SIDE_ESTABLISHED",
                                     "ESTABLISHED",
                                     "ACCEPTING",
                                     "MPAREQ_SENT",
                                     "MPAREQ_RCVD",
                                     "MPAREJ_RECVD",
                                     "OFFLOADED",
                                     "FIN_WAIT1",
                                     "FIN_WAIT2",
                                     "CLOSE_WAIT",
                                     "TIME_WAIT",
                                     "LAST_ACK",
                                     "CLOSING",
                                     "LISTENER_DESTROYED",
                                     "CLOSED"};
  static_assert(kNames.size() == cm::kStateCount);
  return look_up(kNames, state, "Bad state");
}

const char* parse_cm_event_type(cm::CmEvent event) {
  static constexpr std::array kNames{
      "none",         "CmEstablished",     "CmMPA_REQ",   "CmMPA_CONNECT", "CmMPA_ACCEPT",
      "CmMPA_REJECT", "CmMPA_ESTABLISHED", "CmConnected", "CmReset",       "CmAborted"};
  return look_up(kNames, event);
}

const char* parse_iw_event_type(cm::IwEvent event) {
  static constexpr std::array kNames{"Unknown",       "IwRequest",    "IwReply",
                                     "IwEstablished", "IwDisconnect", "IwClose"};
  return look_up(kNames, event);
}

const char* parse_cm_input(cm::Input input) {
  static constexpr std::array kNames{
      "BIND",       "CONNECT",     "LISTEN",     "ACCEPT",          "REJECT",
      "DISCONNECT", "ABORT",       "HANG_UP",    "LISTENER_CLOSED", "EXIT",
      "SYN",        "SYN_ACK",     "ACK",        "ACK_SENT",        "DATA",
      "FIN",        "RST",         "LINK_ERROR", "MPA_REQUEST",     "MPA_REPLY",
      "MPA_REJECT", "MPA_INVALID", "RTR",        "TERMINATE",       "TIMEOUT"};
  static_assert(kNames.size() == cm::kInputCount);
  return look_up(kNames, input);
}

const char* parse_mpa_error(cm::MpaError error) {
  switch (error) {
    case cm::MpaError::not_mpa: return "not_mpa";
    case cm::MpaError::wrong_direction: return "wrong_direction";
    case cm::MpaError::unsupported_revision: return "unsupported_revision";
    case cm::MpaError::private_data_too_long: return "private_data_too_long";
    case cm::MpaError::enhancement_cut_short: return "enhancement_cut_short";
  }
  return "Unknown";
}

const char* parse_rdma_cm_event(std::uint32_t event) {
  static constexpr std::array kNames{"RDMA_CM_EVENT_ADDR_RESOLVED",
                                     "RDMA_CM_EVENT_ADDR_ERROR",
                                     "RDMA_CM_EVENT_ROUTE_RESOLVED",
                                     "RDMA_CM_EVENT_ROUTE_ERROR",
                                     "RDMA_CM_EVENT_CONNECT_REQUEST",
                                     "RDMA_CM_EVENT_CONNECT_RESPONSE",
                                     "RDMA_CM_EVENT_CONNECT_ERROR",
                                     "RDMA_CM_EVENT_UNREACHABLE",
                                     "RDMA_CM_EVENT_REJECTED",
                                     "RDMA_CM_EVENT_ESTABLISHED",
                                     "RDMA_CM_EVENT_DISCONNECTED",
                                     "RDMA_CM_EVENT_DEVICE_REMOVAL",
                                     "RDMA_CM_EVENT_MULTICAST_JOIN",
                                     "RDMA_CM_EVENT_MULTICAST_ERROR",
                                     "RDMA_CM_EVENT_ADDR_CHANGE",
                                     "RDMA_CM_EVENT_TIMEWAIT_EXIT",
                                     "RDMA_CM_EVENT_ADDRINFO_RESOLVED",
                                     "RDMA_CM_EVENT_ADDRINFO_ERROR",
                                     "RDMA_CM_EVENT_USER",
                                     "RDMA_CM_EVENT_INTERNAL"};
  return look_up(kNames, event);
}

const char* parse_wc_status(std::uint32_t status) {
  static constexpr std::array kNames{"IBV_WC_SUCCESS",
                                     "IBV_WC_LOC_LEN_ERR",
                                     "IBV_WC_LOC_QP_OP_ERR",
                                     "IBV_WC_LOC_EEC_OP_ERR",
                                     "IBV_WC_LOC_PROT_ERR",
                                     "IBV_WC_WR_FLUSH_ERR",
                                     "IBV_WC_MW_BIND_ERR",
                                     "IBV_WC_BAD_RESP_ERR",
                                     "IBV_WC_LOC_ACCESS_ERR",
                                     "IBV_WC_REM_INV_REQ_ERR",
                                     "IBV_WC_REM_ACCESS_ERR",
                                     "IBV_WC_REM_OP_ERR",
                                     "IBV_WC_RETRY_EXC_ERR",
                                     "IBV_WC_RNR_RETRY_EXC_ERR",
                                     "IBV_WC_LOC_RDD_VIOL_ERR",
                                     "IBV_WC_REM_INV_RD_REQ_ERR",
                                     "IBV_WC_REM_ABORT_ERR",
                                     "IBV_WC_INV_EECN_ERR",
                                     "IBV_WC_INV_EEC_STATE_ERR",
                                     "IBV_WC_FATAL_ERR",
                                     "IBV_WC_RESP_TIMEOUT_ERR",
                                     "IBV_WC_GENERAL_ERR",
                                     "IBV_WC_TM_ERR",
                                     "IBV_WC_TM_RNDV_INCOMPLETE"};
  return look_up(kNames, status);
}

const char* parse_async_event(std::uint32_t event) {
  static constexpr std::array kNames{"IBV_EVENT_CQ_ERR",
                                     "IBV_EVENT_QP_FATAL",
                                     "IBV_EVENT_QP_REQ_ERR",
                                     "IBV_EVENT_QP_ACCESS_ERR",
                                     "IBV_EVENT_COMM_EST",
                                     "IBV_EVENT_SQ_DRAINED",
                                     "IBV_EVENT_PATH_MIG",
                                     "IBV_EVENT_PATH_MIG_ERR",
                                     "IBV_EVENT_DEVICE_FATAL",
                                     "IBV_EVENT_PORT_ACTIVE",
                                     "IBV_EVENT_PORT_ERR",
                                     "IBV_EVENT_LID_CHANGE",
                                     "IBV_EVENT_PKEY_CHANGE",
                                     "IBV_EVENT_SM_CHANGE",
                                     "IBV_EVENT_SRQ_ERR",
                                     "IBV_EVENT_SRQ_LIMIT_REACHED",
                                     "IBV_EVENT_QP_LAST_WQE_REACHED",
                                     "IBV_EVENT_CLIENT_REREGISTER",
                                     "IBV_EVENT_GID_CHANGE",
                                     "IBV_EVENT_WQ_FATAL"};
  return look_up(kNames, event);
}

const char* parse_qp_state(std::uint32_t state) {
  static constexpr std::array kNames{"IBV_QPS_RESET", "IBV_QPS_INIT",   "IBV_QPS_RTR",
                                     "IBV_QPS_RTS",   "IBV_QPS_SQD",    "IBV_QPS_SQE",
                                     "IBV_QPS_ERR",   "IBV_QPS_UNKNOWN"};
  return look_up(kNames, state);
}

std::string print_rtr_types(RtrTypes types) {
  std::string text;
  if (types.send) text += ",send";
  if (types.write) text += ",write";
  if (types.read) text += ",read";
  return text.empty() ? kNone : text.substr(1);
}

std::string print_hex(Bytes bytes) {
  if (bytes.empty()) return kNone;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const std::byte byte : bytes) {
    text += kDigits[std::to_integer<std::size_t>(byte >> 4)];
    text += kDigits[std::to_integer<std::size_t>(byte) & 0xF];
  }
  return text;
}

}  // namespace iwarp::trace
