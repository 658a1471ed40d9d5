// What goes into a queue pair and what comes out of a completion queue.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "iwarp/export.hpp"
#include "iwarp/stag.hpp"

namespace iwarp {

/// What may be done to a region besides reading it locally.
struct Access {
  bool local_write = false;
  bool remote_read = false;
  bool remote_write = false;
  bool remote_atomic = false;
  /// The peer may revoke the STag with a Send with Invalidate.
  bool remote_invalidate = false;
};

/// A stretch of a local region.
struct Slice {
  std::uint64_t address = 0;
  std::uint32_t length = 0;
  Stag stag{};
};

/// A place in one of the peer's regions.
struct RemoteAddress {
  std::uint64_t address = 0;
  Stag stag{};
};

/// What a request does, in RDMAP's terms.
enum class Operation : std::uint8_t {
  send,
  send_with_invalidate,  ///< Also revokes `remote.stag` at the peer.
  send_with_immediate,   ///< An extension that only this library understands. Not if strict.
  write,
  write_with_immediate,  ///< Also consumes a receive at the peer (RFC 7306).
  read,
  fetch_add,     ///< On 8 aligned bytes. The old value goes to the 8 local bytes (RFC 7306).
  compare_swap,  ///< Likewise.

  // In completions only.
  receive,
  receive_after_write,  ///< The peer's write_with_immediate.
  bind_window,          ///< Memory windows exist in the verbs interface alone.
  invalidate_window,
  atomic_write,  ///< Likewise. A Write of 8 aligned bytes, which are stored at once.
};

/// Work for the send queue. The list of slices is copied; the bytes must stay until it completes.
struct SendRequest {
  std::uint64_t id = 0;  ///< Comes back in the completion.
  Operation operation = Operation::send;
  std::span<const Slice> local;
  RemoteAddress remote;
  std::uint32_t immediate = 0;
  std::uint64_t operand = 0;  ///< To add, or to swap in.
  std::uint64_t compare = 0;
  bool signaled = true;    ///< Report success too, not only failure.
  bool solicited = false;  ///< Wake a peer that waits for solicited events only.
  bool fenced = false;     ///< Start only when all earlier Reads and atomics have completed.
  bool inlined = false;    ///< Copy the bytes while posting. They need no region.
};

/// Room for one incoming Send.
struct ReceiveRequest {
  std::uint64_t id = 0;
  std::span<const Slice> local;
};

/// How a request ended.
enum class Status : std::uint8_t {
  success,
  flushed,                 ///< The queue pair failed, or its connection ended, first.
  local_length_error,      ///< A message is longer than its receive, or an atomic is not 8 bytes.
  local_protection_error,  ///< A slice is outside its region, or lacks a right.
  window_bind_error,       ///< A memory window could not be bound or invalidated.
  peer_gone,               ///< The peer's queue pair is absent, not ready or has failed.
  remote_access_error,     ///< The peer refused the STag or the range.
  remote_operation_error,  ///< The peer could not carry it out, as when its receive is faulty.
  remote_invalid_request,  ///< Such as a Send too long for its receive, or a misaligned atomic.
  receiver_not_ready,      ///< The peer posted no receive within `rnr_retry`. Verbs only.
  local_access_error,      ///< Of a receive: the Write with its immediate data was refused.
  local_operation_error,   ///< A UD or UC queue pair lacks the operation. Verbs only.
};

/// The enumerator's name.
IWARP_API std::string_view to_string(Status status);

/// The end of a request. For a Send or a Write, success says that the peer has placed the bytes.
/// Only if the peer is another stack, or either device is strict, does it say no more than that TCP
/// has sent them.
struct Completion {
  std::uint64_t id = 0;
  Status status = Status::success;
  Operation operation = Operation::send;
  bool solicited = false;
  std::uint32_t length = 0;
  std::uint32_t queue_pair = 0;  ///< QueuePair::number()
  Stag invalidated{};            ///< What the received Send revoked, or zero.
  std::optional<std::uint32_t> immediate;
};

/// The sizes of a queue pair.
struct QueueSizes {
  std::uint32_t sends = 64;          ///< Requests posted and not yet completed; at most 32,768.
  std::uint32_t receives = 64;       ///< Likewise.
  std::uint32_t send_slices = 1;     ///< In one request; at most 16.
  std::uint32_t receive_slices = 1;  ///< Likewise.
  std::uint32_t inline_bytes = 0;    ///< The longest inlined request; at most 512.
};

}  // namespace iwarp
