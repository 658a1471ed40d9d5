// A node's counters, described in docs/rds.md. Their names are a promise to users.
#pragma once

#include <cstdint>
#include <vector>

#include "iwarp/rds.hpp"

// clang-format off
#define IWARP_RDS_COUNTERS(X)                                                                     \
  /* As in rds-info. */                                                                           \
  X(conn_reset)                                                                                   \
  X(recv_drop_bad_checksum) X(recv_drop_old_seq) X(recv_drop_no_sock) X(recv_queued)              \
  X(recv_delivered) X(recv_ack_required) X(recv_ping)                                             \
  X(send_queued) X(send_queue_full) X(send_ack_required) X(send_pong)                             \
  X(cong_update_queued) X(cong_update_received) X(cong_send_error) X(cong_send_blocked)           \
  X(copy_to_user) X(copy_from_user)                                                               \
  X(ib_connect_raced) X(ib_listen_closed_stale) X(ib_tx_cq_event) X(ib_tx_ring_full)              \
  X(ib_tx_throttle) X(ib_tx_credit_updates) X(ib_rx_cq_event) X(ib_rx_refill_from_cq)             \
  X(ib_rx_credit_updates) X(ib_ack_sent) X(ib_ack_send_piggybacked) X(ib_ack_received)            \
  /* Ours alone. */                                                                               \
  X(conn_bad_version) X(conn_peer_restarted) X(conn_timed_out) X(conn_evicted)                    \
  X(conn_too_many_peers)                                                                          \
  X(recv_drop_bad_length) X(recv_drop_bad_header) X(recv_drop_overdraft) X(recv_drop_ping)        \
  X(send_retransmitted) X(send_cancelled) X(send_in_doubt)
// clang-format on

namespace iwarp::rds {

struct Counters {
#define IWARP_RDS_DECLARE(name) std::uint64_t name = 0;
  IWARP_RDS_COUNTERS(IWARP_RDS_DECLARE)
#undef IWARP_RDS_DECLARE

  std::vector<Snapshot::Counter> list() const {
#define IWARP_RDS_LIST(name) {#name, name},
    return {IWARP_RDS_COUNTERS(IWARP_RDS_LIST)};
#undef IWARP_RDS_LIST
  }
};

}  // namespace iwarp::rds
