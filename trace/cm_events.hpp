// Emits the iwarp_cm events. Nothing is formatted while a tracepoint is off.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cm/node.hpp"
#include "trace/subject.hpp"

namespace iwarp::trace {

enum class Direction : std::uint8_t { sent, received };

// Something that works here but is worth a user's attention. All but the last two would fail on an
// iWARP adapter.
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
};

// Everything that one step of a node did. `inferred`: the input was not seen but deduced.
void step(const Subject& subject, const cm::Node& node, const cm::Step& step, bool inferred);
// The application's connect, accept or reject, before the node handles it.
void offer(const Subject& subject, cm::State state, cm::Input call, const cm::Offer& offer);
// For a reset that no step commands.
void reset_sent(const Subject& subject, cm::State state);
void node_released(const Subject& subject, cm::State state);

void terminate(const Subject& subject, Direction direction, std::uint8_t layer, std::uint8_t type,
               std::uint8_t code, const char* meaning);
void note(const Subject& subject, Note note);
void fault(const Subject& subject, const char* spec, const char* action);

void listen(const Subject& listener, std::size_t backlog);
void listener_matched(const Subject& subject, const Subject& listener);
void backlog_full(const Subject& listener, std::size_t backlog);
void listener_closed(const Subject& listener, std::size_t abandoned);

void addr_resolve(const Subject& subject, int error);
void tos(const Subject& subject, std::uint8_t tos);
void socket_error(const Subject& subject, const char* call, int error);

}  // namespace iwarp::trace
