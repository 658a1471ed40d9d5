// Emits the iwarp_cm events. Nothing is formatted while a tracepoint is off.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cm/node.hpp"
#include "trace/notes.hpp"
#include "trace/trace_id.hpp"

namespace iwarp::trace {

enum class Direction : std::uint8_t { sent, received };

// Everything that one step of a node did. `inferred`: the input was not seen but deduced.
void step(const TraceId& trace_id, const cm::Node& node, const cm::Step& step, bool inferred);
// The application's connect, accept or reject, before the node handles it.
void offer(const TraceId& trace_id, cm::State state, cm::Input call, const cm::ConnParam& offer);
// For a reset that no step commands.
void reset_sent(const TraceId& trace_id, cm::State state);
void node_released(const TraceId& trace_id, cm::State state);

void terminate(const TraceId& trace_id, Direction direction, std::uint8_t layer, std::uint8_t type,
               std::uint8_t code, const char* meaning);
// `has_failed`: a call or a request failed for it.
void note(const TraceId& trace_id, Note note, bool has_failed = false);
void fault(const TraceId& trace_id, const char* spec, const char* action);

void listen(const TraceId& listener, std::size_t backlog);
void listener_matched(const TraceId& trace_id, const TraceId& listener);
void backlog_full(const TraceId& listener, std::size_t backlog);
void listener_closed(const TraceId& listener, std::size_t abandoned);

void addr_resolve(const TraceId& trace_id, int error);
void tos(const TraceId& trace_id, std::uint8_t tos);
void socket_error(const TraceId& trace_id, const char* call, int error);
// `sacked` counts the later segments that the peer has acknowledged selectively.
void tcp_timeout(const TraceId& trace_id, std::size_t unacknowledged_bytes, std::size_t mss,
                 std::uint32_t sacked);

// The device has made the connection itself, for queue pairs that no rdma_cm id connects.
void by_hand(const TraceId& trace_id);
// What such a connection does for a queue pair, or that one of rdma_cm announces it to the peer.
enum class Purpose : std::uint8_t { requests, inquiry, announcement };
void queue_pair(const TraceId& trace_id, std::uint32_t qp, Purpose purpose);

}  // namespace iwarp::trace
