// The notes that a trace can hold, and their words.
#pragma once

#include <cstdint>

namespace iwarp::trace {

// Something that is worth a user's attention. Most would fail on some kind of adapter.
enum class Note : std::uint8_t {
  registered_memory_changed,  // an adapter lets it pass too
  connected_before_listen,
  no_receive_posted,
  responder_sent_first,
  read_sink_not_remote_writable,
  read_with_ord_zero,
  send_with_immediate,
  connected_by_hand,
  domain_freed_before_region,
  incomplete_attributes,
  skipped_state,
  send_queue_never_signaled,
  private_data_truncated,
  stream_cut_short,
  no_such_queue_pair,
  atomic_operation,
  read_with_several_sinks,
  receive_in_reset,
  missing_grh,
  psn_mismatch,
  mtu_mismatch,
  rnr_retry_exceeded,
  locked_memory_limit,
  private_data_too_long,
  unknown_peer,
  unreliable_without_receive,
  unreliable_write_denied,
  datagram_too_long,
  datagram_wrong_qkey,
  datagram_undeliverable,
};

struct NoteText {
  const char* kind;
  const char* text;
};
NoteText text_of(Note note);

}  // namespace iwarp::trace
