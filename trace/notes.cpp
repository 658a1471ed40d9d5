#include "trace/notes.hpp"

#include "trace/format.hpp"

namespace iwarp::trace {

NoteText text_of(Note note) {
  switch (note) {
    case Note::registered_memory_changed:
      return {"registered_memory_changed",
              "Memory was freed, unmapped, moved or protected while it was still registered. An "
              "adapter goes on using the old pages."};
    case Note::connected_before_listen:
      return {"connected_before_listen",
              "The peer was not listening yet, and the connect was tried again. An adapter reports "
              "the first refusal."};
    case Note::no_receive_posted:
      return {"no_receive_posted",
              "A Send arrived with no receive posted, and waited for one. An iWARP adapter "
              "terminates the connection, and on RoCE the sender's rnr_retry decides."};
    case Note::responder_sent_first:
      return {"responder_sent_first",
              "The responder sent first although no ready-to-receive message was agreed. An iWARP "
              "adapter waits for the initiator."};
    case Note::read_sink_not_remote_writable:
      return {"read_sink_not_remote_writable",
              "A Read went into a region without remote-write access, which an iWARP adapter "
              "requires."};
    case Note::read_with_ord_zero:
      return {"read_with_ord_zero",
              "A Read was posted although the connection's ORD is 0. An adapter refuses it."};
    case Note::send_with_immediate:
      return {"send_with_immediate",
              "A Send carried immediate data, which iWARP has only for Writes. An adapter refuses "
              "to post it, and as a peer would not understand it."};
    case Note::connected_by_hand:
      return {"connected_by_hand",
              "The queue pair was connected with ibv_modify_qp. An iWARP adapter connects only "
              "through rdma_cm."};
    case Note::domain_freed_before_region:
      return {"domain_freed_before_region",
              "A protection domain was deallocated while it still had a region or a window. An "
              "adapter refuses with EBUSY."};
    case Note::incomplete_attributes:
      return {"incomplete_attributes",
              "The attribute mask of an ibv_modify_qp lacked what that transition needs, or had "
              "what it does not take. An adapter refuses with EINVAL."};
    case Note::skipped_state:
      return {"skipped_state",
              "The queue pair skipped one of the states INIT, RTR and RTS, or was given a request "
              "too early. An adapter refuses with EINVAL."};
    case Note::send_queue_never_signaled:
      return {"send_queue_never_signaled",
              "More requests were posted than the send queue holds, with no signalled completion "
              "polled in between. An adapter refuses with ENOMEM."};
    case Note::private_data_truncated:
      return {"private_data_truncated",
              "The peer sent more private data than the 255 bytes that an rdma_cm event holds."};
    case Note::stream_cut_short:
      return {"stream_cut_short", "The peer's stream ended in the middle of a message."};
    case Note::no_such_queue_pair:
      return {
          "no_such_queue_pair",
          "A connect or an accept named a queue pair that does not exist, so the connection can "
          "carry no data. An iWARP adapter refuses with EINVAL."};
    case Note::atomic_operation:
      return {
          "atomic_operation",
          "An atomic operation was posted. Most iWARP adapters have none, and refuse with EINVAL."};
    case Note::read_with_several_sinks:
      return {"read_with_several_sinks",
              "A Read had several scatter entries. An iWARP adapter takes one, and refuses with "
              "EINVAL."};
    case Note::receive_in_reset:
      return {"receive_in_reset",
              "A receive was posted to a queue pair in RESET. Some devices refuse with EINVAL."};
    case Note::missing_grh:
      return {"missing_grh",
              "An address had no GRH: is_global was 0. RoCE has no LIDs, so an adapter refuses "
              "with EINVAL. Set is_global, grh.dgid and grh.sgid_index."};
    case Note::psn_mismatch:
      return {"psn_mismatch",
              "The PSNs disagree: this queue pair's sq_psn is not its peer's rq_psn. On an adapter "
              "the first request fails with IBV_WC_RETRY_EXC_ERR."};
    case Note::mtu_mismatch:
      return {"mtu_mismatch",
              "The two queue pairs have different values of path_mtu, and a message was longer "
              "than the smaller MTU. On an adapter it fails with IBV_WC_REM_INV_REQ_ERR."};
    case Note::rnr_retry_exceeded:
      return {"rnr_retry_exceeded",
              "The peer had no receive posted for longer than rnr_retry and its min_rnr_timer "
              "allow. On an adapter the Send fails with IBV_WC_RNR_RETRY_EXC_ERR. An rnr_retry of "
              "7 waits for ever."};
    case Note::locked_memory_limit:
      return {"locked_memory_limit",
              "More memory was registered than the limit on locked memory (ulimit -l) allows. On "
              "an adapter ibv_reg_mr fails with ENOMEM."};
    case Note::private_data_too_long:
      return {
          "private_data_too_long",
          "The private data is longer than RoCE carries: 56 bytes in a connect, 196 in an accept "
          "and 148 in a reject, or 180 and 136 for a datagram id. An adapter refuses with EINVAL."};
    case Note::unknown_peer:
      return {"unknown_peer",
              "No queue pair can be reached at the GID and the queue pair number that "
              "ibv_modify_qp was given, so that call or the first request fails."};
    case Note::unreliable_without_receive:
      return {
          "unreliable_without_receive",
          "A UD or UC message arrived with no receive posted. An adapter drops it without a word."};
    case Note::unreliable_write_denied:
      return {"unreliable_write_denied",
              "A Write on a UC queue pair had a wrong rkey, right or range, and was dropped "
              "without a word."};
    case Note::datagram_too_long:
      return {"datagram_too_long",
              "A datagram was dropped because its receive was too short. A UD receive needs 40 "
              "bytes for the GRH ahead of the message."};
    case Note::datagram_wrong_qkey:
      return {"datagram_wrong_qkey",
              "A datagram was dropped because its Q_Key is not that of the queue pair."};
    case Note::datagram_undeliverable:
      return {"datagram_undeliverable",
              "A datagram was dropped because no UD queue pair in RTR or RTS took it at that GID "
              "and number."};
  }
  return {"unknown", kNone};
}

}  // namespace iwarp::trace
