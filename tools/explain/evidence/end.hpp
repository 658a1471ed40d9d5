// What is known about one end of a connection, whether a trace or a capture showed it.
// Names of states, inputs and events stay text, so that a trace from another release is shown as it
// was written.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cm/mpa_frame.hpp"
#include "cm/states.hpp"
#include "tools/explain/evidence/process.hpp"
#include "tools/explain/evidence/queue_pair.hpp"
#include "trace/message_counts.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::tools {

using cm::Role;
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
  std::string state;
  std::string input;
  bool inferred = false;
};

// The step in which the connection manager decided how the connection ended.
struct Fate {
  Timestamp time{};
  std::string outcome;
  std::string reason;
  std::string state;  // that was left
  std::string input;
  int error = 0;
};

// What arrived in place of a valid MPA frame.
struct BadFrame {
  cm::MpaError problem = cm::MpaError::not_mpa;
  std::vector<std::byte> start;  // up to 20 bytes
};

struct MpaTerms {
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
  bool cut_short = false;      // the peer's stream ended inside a message
};

struct ProgramEvent {
  Timestamp time{};
  std::string name;  // as rdma-core's enumerator: an rdma_cm event, asynchronous event or status
  int status = 0;
  std::vector<std::byte> private_data;
};

struct InjectedFault {
  Timestamp time{};
  std::string spec;
  std::string action;
  std::string state;  // that the end was in, or empty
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

  std::optional<MpaTerms> terms;
  std::optional<MessageCounts> messages;
  std::optional<Terminate> terminate;
  // A wrong CRC or marker in what it received, as a capture shows it even if no Terminate follows.
  std::optional<wire::Violation> bad_fpdu;
  std::optional<Fate> fate;
  std::vector<InjectedFault> faults;  // the first injection of each
  Leftovers leftovers;
  Application application;
  std::vector<std::string> notes;
  std::optional<ProgramNote> refusal;  // the first of the notes that failed
  bool used_shared_memory = false;

  // False if all that is known is what the program did and was told, as from the pass-through
  // tracer.
  bool shows_protocol() const { return !visits.empty() || fate; }
  // Whether data could flow, even if the input begins later than that.
  bool was_established() const;
  // When it last entered the state.
  std::optional<Timestamp> entered(std::string_view state) const;
  // The state in which it was last seen, or empty.
  std::string_view last_state() const;
  const ProgramEvent* event(std::string_view name) const;
};

}  // namespace iwarp::tools
