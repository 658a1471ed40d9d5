// The device's enumerators as rdma-core numbers them, which is also how traces name them.
#pragma once

#include <infiniband/verbs.h>

#include <array>

#include "iwarp/work.hpp"

namespace iwarp::core {

template <typename Verbs>
struct Counterpart {
  const char* name;
  Verbs verbs;
};

// Both in the order of the enumerators.
inline constexpr auto kStatuses = std::to_array<Counterpart<ibv_wc_status>>({
    {"success", IBV_WC_SUCCESS},
    {"flushed", IBV_WC_WR_FLUSH_ERR},
    {"local_length_error", IBV_WC_LOC_LEN_ERR},
    {"local_protection_error", IBV_WC_LOC_PROT_ERR},
    {"window_bind_error", IBV_WC_MW_BIND_ERR},
    {"peer_gone", IBV_WC_RETRY_EXC_ERR},
    {"remote_access_error", IBV_WC_REM_ACCESS_ERR},
    {"remote_operation_error", IBV_WC_REM_OP_ERR},
    {"remote_invalid_request", IBV_WC_REM_INV_REQ_ERR},
    {"receiver_not_ready", IBV_WC_RNR_RETRY_EXC_ERR},
    {"local_access_error", IBV_WC_LOC_ACCESS_ERR},
    {"local_operation_error", IBV_WC_LOC_QP_OP_ERR},
});
static_assert(kStatuses.size() == static_cast<std::size_t>(Status::local_operation_error) + 1);

inline constexpr auto kOperations = std::to_array<Counterpart<ibv_wc_opcode>>({
    {"send", IBV_WC_SEND},
    {"send_with_invalidate", IBV_WC_SEND},
    {"send_with_immediate", IBV_WC_SEND},
    {"write", IBV_WC_RDMA_WRITE},
    {"write_with_immediate", IBV_WC_RDMA_WRITE},
    {"read", IBV_WC_RDMA_READ},
    {"fetch_add", IBV_WC_FETCH_ADD},
    {"compare_swap", IBV_WC_COMP_SWAP},
    {"receive", IBV_WC_RECV},
    {"receive_after_write", IBV_WC_RECV_RDMA_WITH_IMM},
    {"bind_window", IBV_WC_BIND_MW},
    {"invalidate_window", IBV_WC_LOCAL_INV},
    {"atomic_write", IBV_WC_ATOMIC_WRITE},
});
static_assert(kOperations.size() == static_cast<std::size_t>(Operation::atomic_write) + 1);

constexpr ibv_wc_status to_verbs(Status status) {
  return kStatuses.at(static_cast<std::size_t>(status)).verbs;
}

constexpr ibv_wc_opcode to_verbs(Operation operation) {
  return kOperations.at(static_cast<std::size_t>(operation)).verbs;
}

constexpr const char* name_of(Operation operation) {
  return kOperations.at(static_cast<std::size_t>(operation)).name;
}

constexpr Access to_access(unsigned flags) {
  return {.local_write = (flags & IBV_ACCESS_LOCAL_WRITE) != 0,
          .remote_read = (flags & IBV_ACCESS_REMOTE_READ) != 0,
          .remote_write = (flags & IBV_ACCESS_REMOTE_WRITE) != 0,
          .remote_atomic = (flags & IBV_ACCESS_REMOTE_ATOMIC) != 0};
}

}  // namespace iwarp::core
