// What is known about one end of a connection, whether a trace or a capture showed it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cm/mpa_frame.hpp"
#include "cm/states.hpp"
#include "tools/explain/evidence/named.hpp"
#include "tools/explain/evidence/process.hpp"
#include "tools/explain/evidence/queue_pair.hpp"
#include "trace/message_counts.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::tools {

using cm::Input;
using cm::Role;
using cm::State;
using trace::MessageCounts;

inline constexpr std::array kMessageKinds{&MessageCounts::send, &MessageCounts::write,
                                          &MessageCounts::read_request,
                                          &MessageCounts::read_response};

// A line of the timeline.
struct Moment {
  // The text of `sent` and `received` names what crossed the wire, alike at both ends.
  enum class Kind : std::uint8_t { state, detail, trouble, sent, received };

  Timestamp time{};
  Kind kind = Kind::detail;
  std::string text;
  std::string aside;  // shown after the text, less prominently
  std::uint32_t count = 1;
};

struct Visit {
  Timestamp entered{};
  Named<State> state;
  Named<Input> input;
  bool inferred = false;
};

// The step in which the connection manager decided how the connection ended.
struct EndStatus {
  Timestamp time{};
  Named<Outcome> outcome;
  std::string reason;
  Named<State> state;  // that was left
  Named<Input> input;
  int error = 0;
};

// What arrived in place of a valid MPA frame.
struct BadFrame {
  cm::MpaError problem = cm::MpaError::not_mpa;
  std::vector<std::byte> start;  // up to 20 bytes
};

struct ObservedMpaParameters {
  int revision = 0;
  bool crc = false;
  bool markers = false;  // in either direction
  std::string rtr;
  // This end's. Revision 1 does not put them on the wire.
  std::optional<int> ird;
  std::optional<int> ord;
};

struct Terminate {
  bool sent = false;
  wire::Violation violation;  // as the sender meant it
  bool siw_layout = false;
  std::string offender;  // the quoted header in words, such as "a Write to STag 0x1 at offset 0x0"
};

// What this end's work came to when the connection ended.
struct Leftovers {
  std::uint64_t receives = 0;  // flushed, as after every close
  std::uint64_t requests = 0;  // Sends, Writes and Reads that never finished
  std::uint64_t unknown = 0;   // flushed on an adapter, which does not say of what kind
  std::uint64_t markers = 0;   // posted once the queue pair had failed, as to drain it
  bool is_draining = false;    // so all further ones are
  bool cut_short = false;      // the peer's stream ended inside a message
};

struct ProgramEvent {
  Timestamp time{};
  std::string name;  // as rdma-core's enumerator: an rdma_cm event, asynchronous event or status
  int status = 0;
  std::vector<std::byte> private_data;
  std::string opcode;  // of a completion, unless an adapter left it undefined

  bool is_completion() const { return name.starts_with("IBV_WC_"); }
  // A completion that failed other than by a flush, or an asynchronous error of a queue pair.
  bool is_queue_pair_failure() const;
  // Empty for any other event.
  Named<ibv_wc_status> completion_status() const;
};

// The software device has held up a request for long, and not let it go since.
struct HeldRequest {
  enum class For : std::uint8_t {
    receive,    // the peer's request, at this end
    initiator,  // this end's own, since the responder may not send first
  };

  For waits_for = For::receive;
  Timestamp reported_at{};
};

// TCP sent a segment of this end again and again, and it was never acknowledged.
struct StuckSegment {
  std::uint64_t size = 0;
  bool peer_was_heard = false;  // meanwhile
};

// What the initiator sent first, where that is no ready-to-receive message that all peers take.
struct DoubtfulRtr {
  std::string sent;                // "a Write", "a Send with data"
  bool is_of_agreed_type = false;  // so its STag is 0
};

// What a connection of the software device is for. It makes its own for queue pairs that are
// connected by hand.
enum class Purpose : std::uint8_t { program, by_hand, inquiry };

struct TracedQueuePair;

struct InjectedFault {
  Timestamp time{};
  std::string spec;
  std::string action;
  Named<State> state;  // that the end was in
};

// What the application did and was told. A capture shows none of it.
struct Application {
  std::vector<FailedCall> failed_calls;  // the first of each kind
  std::vector<ProgramEvent> events;      // likewise, and no flushes
  std::vector<std::string> unacknowledged;
  std::optional<std::size_t> offered_private_data;  // bytes, in its last connect, accept or reject
  unsigned disconnects = 0;
  bool answered = false;  // it accepted or rejected, or tried to
  bool rejected = false;
  std::optional<Timestamp> destroyed_at;
};

struct End {
  std::optional<Role> role;
  std::optional<std::string> local;
  std::optional<std::string> remote;
  std::string clock;                       // times compare only between ends where this is equal
  std::shared_ptr<const Process> process;  // null in a capture
  std::uint64_t node = 0;                  // its number in the process
  Timestamp observed_until{};              // where its trace or capture ends

  std::vector<Visit> visits;
  std::vector<Moment> timeline;
  // Of the last TCP connection: falling back to MPA revision 1 makes a second one.
  std::optional<Timestamp> connected_at;
  std::optional<cm::MpaFrame> request;
  std::optional<cm::MpaFrame> reply;
  std::optional<BadFrame> bad_frame;

  // Where the transport is InfiniBand's, as on RoCE.
  std::optional<Transport> transport;
  std::optional<QueuePairFacts> queue_pair;
  std::optional<CmFacts> cm;

  // From a trace. The peer is the queue pair that this one's attributes lead to, on any connection.
  Purpose purpose = Purpose::program;
  std::shared_ptr<TracedQueuePair> own_queue_pair;
  std::shared_ptr<const TracedQueuePair> peer_queue_pair;

  std::optional<ObservedMpaParameters> mpa_parameters;
  std::optional<MessageCounts> messages;
  std::optional<Terminate> terminate;
  // What was wrong with an FPDU that it received, as a capture shows even if no Terminate follows.
  std::optional<wire::Violation> bad_fpdu;
  // These two are set only if the peer sent no message at all.
  std::optional<DoubtfulRtr> doubtful_rtr;
  bool sent_too_early = false;
  std::optional<HeldRequest> held_request;
  std::optional<StuckSegment> stuck_segment;
  std::optional<EndStatus> end_status;
  std::vector<InjectedFault> faults;  // the first injection of each
  Leftovers leftovers;
  Application application;
  std::vector<std::string> notes;
  std::optional<ProgramNote> refusal;  // the first of the notes that failed
  bool used_shared_memory = false;

  // False if all that is known is what the program did and was told, as from the pass-through
  // tracer.
  bool shows_protocol() const { return !visits.empty() || end_status; }
  // Whether data could flow, even if the input begins later than that.
  bool was_established() const;
  // When it last entered the state.
  std::optional<Timestamp> entered(State state) const;
  Named<State> last_state() const;
  const ProgramEvent* event(std::string_view name) const;
};

}  // namespace iwarp::tools
