// What the two directions of an RDMAP stream share. Its queue pair locks it.
#pragma once

#include <boost/circular_buffer.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "cm/mpa_negotiation.hpp"
#include "trace/cm_events.hpp"
#include "trace/rdma_events.hpp"
#include "transport/device/stream/work_queues.hpp"
#include "transport/wire/rdmap.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::device {

// Why a stream must end.
struct Fault {
  wire::Violation violation;
  trace::Direction terminate = trace::Direction::sent;
  std::vector<std::byte> offender;  // the ULPDU to quote, if any
};

// An empty message's STag is not checked, but some adapters take 0 for a mistake.
inline constexpr Stag kUnusedStag{1};

// The 8 bytes of Immediate Data hold verbs' 4, then zeros. With this in place of the zeros, the
// data belongs to the Send that follows and consumes no receive of its own.
inline constexpr std::uint32_t kImmediateOfNextSend = 0x53454E44;

// A peer's Read or atomic that has been checked and not yet answered.
struct OwedResponse {
  std::uint32_t msn = 0;
  std::variant<wire::ReadRequest, wire::AtomicResponse> message;
};

struct StreamState {
  WorkQueues& queues;
  cm::Terms terms;
  Waker waker;

  boost::circular_buffer<OwedResponse> owed{0};  // grows as needed, up to the IRD
  std::uint32_t responses_received = 0;
  bool rtr_response_due = false;  // to this side's Read RTR
  bool peer_has_sent = false;
  std::uint64_t handed_over = 0;  // TCP has every request of the send queue before this position

  trace::MessageCounts counts;
  std::uint32_t notes_given = 0;
  std::optional<Fault> fault;

  // The first fault counts.
  void fail(wire::Violation violation, Bytes offender = {});
  // Once for each kind and connection.
  void note(trace::Note note);
  // Completes requests in order, up to the first that is unsent or waits for its response.
  void complete_sends();
  // The Read or atomic that the next response belongs to, if there is one.
  PostedSend* awaited();
};

// For the peer's access to the source of a Read or the target of an atomic.
wire::Violation request_violation(Denial denial);

}  // namespace iwarp::device
