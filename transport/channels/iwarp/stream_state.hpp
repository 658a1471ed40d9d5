// What the two directions of an RDMAP stream share. Its queue pair locks it.
#pragma once

#include <boost/circular_buffer.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "cm/mpa_negotiation.hpp"
#include "trace/cm_events.hpp"
#include "trace/message_counts.hpp"
#include "transport/channels/stream_user.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/system/spin_policy.hpp"
#include "transport/wire/control.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::channels {

// Why a stream must end with a Terminate.
struct StreamError {
  wire::Violation violation;
  trace::Direction terminate = trace::Direction::sent;
  bool is_refusal = false;          // the Responder's, and not a breach of the protocol
  std::vector<std::byte> offender;  // the ULPDU to quote, if any
};

// The 8 bytes of Immediate Data hold verbs' 4, then zeros. With this in place of the zeros, the
// data belongs to the Send that follows and consumes no receive of its own.
inline constexpr std::uint32_t kImmediateOfNextSend = 0x53454E44;

// A peer's Read or atomic that has been checked and not yet answered.
struct OwedResponse {
  std::uint32_t msn = 0;
  std::variant<wire::ReadRequest, wire::AtomicResponse> message;
};

// All that has been sent.
struct Cursor {
  std::uint64_t stream_offset = 0;

  std::uint64_t position = 0;        // in the send queue
  std::uint32_t request_offset = 0;  // in that request's payload
  std::uint8_t step = 0;             // of a request that makes several messages
  std::uint32_t answered = 0;        // of the owed responses
  std::uint32_t response_offset = 0;
  bool is_requests_turn = true;

  // Messages on the untagged queues.
  std::uint32_t sends = 0;
  std::uint32_t requests = 0;
  std::uint32_t atomic_responses = 0;
  // The program's messages that get an acknowledgement, and the peer's that have had one.
  std::uint32_t sequence = 0;
  std::uint32_t acknowledged = 0;

  bool owes_rtr = false;
  bool has_greeted = false;
  bool has_probed = false;  // with an empty Read of its own, which may be the RTR
  bool has_said_not_ready = false;

  bool is_inside_request() const { return request_offset != 0 || step != 0; }
};

class IwarpChannel;
class SharedPath;

struct StreamState {
  core::Context& context;
  core::Requester& requester;
  core::Responder& responder;
  cm::MpaParameters mpa_parameters;
  Peer peer;
  bool greets;

  Cursor sent;
  boost::circular_buffer<OwedResponse> owed{0};  // grows as needed, up to the IRD
  std::uint32_t responses_received = 0;
  std::uint32_t carried_out = 0;  // the peer's messages that get an acknowledgement
  bool waits_for_receive = false;
  bool last_was_write = false;  // so the program may learn of the next one without a completion

  SpinPolicy hand_overs;

  bool peer_has_sent = false;
  bool peer_is_ready = true;
  bool peer_has_stopped = false;
  bool carries_requests = true;     // until they move to shared memory
  IwarpChannel* channel = nullptr;  // makes `shared` when that is first needed
  SharedPath* shared = nullptr;

  trace::MessageCounts counts;
  std::optional<StreamError> error;

  bool is_initiator() const { return mpa_parameters.role == cm::Role::initiator; }
  bool owes_acknowledgement(const Cursor& cursor) const {
    return peer == Peer::ours && cursor.acknowledged != carried_out;
  }
  bool owes_readiness(const Cursor& cursor) const {
    return peer == Peer::ours && cursor.has_said_not_ready != waits_for_receive;
  }
  // An initiator's goes with its RTR, before the peer can be sending: siw fails an empty Read that
  // has to wait behind a request of its own.
  bool owes_probe(const Cursor& cursor) const {
    return peer == Peer::unknown && !cursor.has_probed && (is_initiator() || !requester.is_empty());
  }
  // After a turn, if the peer's last request was a Write. `oldest` is the Requester's from before.
  void hand_over_if_due(const progress::Waker& waker, bool has_news, std::uint64_t oldest);
  // The first error counts.
  void fail(wire::Violation violation, Bytes offender = {});
  void refuse(const core::Verdict& verdict, wire::Opcode opcode, Bytes offender);
};

// What a request comes to that a Terminate refused. Empty if the stream itself is at fault.
std::optional<Status> status_of(wire::Violation violation);

}  // namespace iwarp::channels
