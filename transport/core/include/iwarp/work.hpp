// What goes into a queue pair and what comes out of a completion queue.
#pragma once

#include <array>
#include <cstddef>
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

/// A place in one of the peer's regions or windows.
struct RemoteAddress {
  static constexpr std::size_t kBytes = 12;

  std::uint64_t address = 0;
  Stag stag{};

  /// For sending to a peer: the STag and then the address, both big-endian, as in a DDP header.
  IWARP_API std::array<std::byte, kBytes> to_bytes() const;
  /// Throws std::invalid_argument unless there are exactly kBytes.
  IWARP_API static RemoteAddress from_bytes(std::span<const std::byte> bytes);

  bool operator==(const RemoteAddress&) const = default;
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
  bind_window,          ///< Verbs only. A MemoryWindow needs no request.
  invalidate_window,
  atomic_write,  ///< Verbs only. A Write of 8 aligned bytes, which are stored at once.
};

/// Work for the send queue. The list of slices is copied; the bytes must stay until it completes.
struct SendRequest {
  std::uint64_t id = 0;  ///< Comes back in the completion.
  Operation operation = Operation::send;
  std::span<const Slice> local{};
  RemoteAddress remote{};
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
  std::span<const Slice> local{};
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
  std::optional<std::uint32_t> immediate{};
  void* context = nullptr;  ///< ConnectParameters::context of the queue pair's connection.
};

/// The sizes of a queue pair.
struct QueueSizes {
  std::uint32_t sends = 64;          ///< Requests posted and not yet completed; at most 32,768.
  std::uint32_t receives = 64;       ///< Likewise.
  std::uint32_t send_slices = 1;     ///< In one request; at most 16.
  std::uint32_t receive_slices = 1;  ///< Likewise.
  std::uint32_t inline_bytes = 0;    ///< The longest inlined request; at most 512.
};

/// What a queue pair has done since it was made.
struct QueuePairCounters {
  // Its own requests that have succeeded, signalled or not.
  std::uint64_t sends = 0;
  std::uint64_t writes = 0;
  std::uint64_t reads = 0;
  std::uint64_t atomics = 0;
  std::uint64_t receives = 0;  ///< Also those that a Write with immediate data has consumed.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_written = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_received = 0;  ///< In Sends.

  // The peer's requests that no completion shows.
  std::uint64_t bytes_written_by_peer = 0;
  std::uint64_t bytes_read_by_peer = 0;
  std::uint64_t atomics_by_peer = 0;

  std::uint64_t receive_waits = 0;  ///< Messages that had to wait for a receive to be posted.
  std::uint64_t errors = 0;         ///< Requests that failed, other than by being flushed.
};

}  // namespace iwarp
