// The iwarp_cm provider, described in docs/trace-events.md. Recorded traces hold the names of its
// events and fields, and must stay readable. LTTng includes this file several times.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER iwarp_cm
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/cm_provider.hpp"

#if !defined(IWARP_TRACE_CM_PROVIDER_HPP) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define IWARP_TRACE_CM_PROVIDER_HPP

#include <lttng/tracepoint.h>

#include "cm/mpa_negotiation.hpp"
#include "trace/label.hpp"

// clang-format off
// NOLINTBEGIN: LTTng's macros expand to C.

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, transition,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, from, const char*, to,
                    const char*, input, std::uint8_t, inferred, const char*, action),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(from, from)
    lttng_ust_field_string(to, to)
    lttng_ust_field_string(input, input)
    lttng_ust_field_integer(std::uint8_t, inferred, inferred)
    lttng_ust_field_string(action, action)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, transition, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(iwarp_cm, dropped_input,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, const char*, input,
                    std::uint8_t, inferred),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)
    lttng_ust_field_string(input, input)
    lttng_ust_field_integer(std::uint8_t, inferred, inferred)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, dropped_input, iwarp_cm, ignored,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, const char*, input,
                    std::uint8_t, inferred))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, dropped_input, iwarp_cm, refused,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, const char*, input,
                    std::uint8_t, inferred))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, ignored, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, refused, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, cm_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, const char*, event),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)
    lttng_ust_field_string(event, event)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, cm_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, iw_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, const char*, event,
                    int, status),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)
    lttng_ust_field_string(event, event)
    lttng_ust_field_integer(std::int32_t, status, status)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, iw_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, outcome,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, role, const char*, state,
                    const char*, outcome, const char*, reason, int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(role, role)
    lttng_ust_field_string(state, state)
    lttng_ust_field_string(outcome, outcome)
    lttng_ust_field_string(reason, reason)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, outcome, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(iwarp_cm, in_state,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, in_state, iwarp_cm, send_reset,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, in_state, iwarp_cm, node_released,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, send_reset, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, node_released, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(iwarp_cm, offer,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, std::uint16_t, ird,
                    std::uint16_t, ord, const char*, private_data),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)
    lttng_ust_field_integer(std::uint16_t, ird, ird)
    lttng_ust_field_integer(std::uint16_t, ord, ord)
    lttng_ust_field_string(private_data, private_data)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, offer, iwarp_cm, connect,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, std::uint16_t, ird,
                    std::uint16_t, ord, const char*, private_data))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, offer, iwarp_cm, accept,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, std::uint16_t, ird,
                    std::uint16_t, ord, const char*, private_data))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, offer, iwarp_cm, reject,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, state, std::uint16_t, ird,
                    std::uint16_t, ord, const char*, private_data))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, connect, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, accept, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, reject, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, mpa_frame,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const iwarp::cm::MpaFrame&, frame,
                    const iwarp::cm::MpaFrame::Enhancement&, mpa_parameters, const char*, direction,
                    const char*, kind, const char*, rtr, const char*, private_data),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(direction, direction)
    lttng_ust_field_string(kind, kind)
    lttng_ust_field_integer(std::uint8_t, revision, frame.revision)
    lttng_ust_field_integer(std::uint8_t, enhanced, frame.enhanced.has_value())
    lttng_ust_field_integer(std::uint8_t, crc, frame.crc)
    lttng_ust_field_integer(std::uint8_t, markers, frame.markers)
    lttng_ust_field_integer(std::uint8_t, peer_to_peer, mpa_parameters.peer_to_peer)
    lttng_ust_field_string(rtr, rtr)
    lttng_ust_field_integer(std::uint16_t, ird, mpa_parameters.ird)
    lttng_ust_field_integer(std::uint16_t, ord, mpa_parameters.ord)
    lttng_ust_field_string(private_data, private_data)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, mpa_frame, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, mpa_invalid,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, problem, const char*, bytes),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(problem, problem)
    lttng_ust_field_string(bytes, bytes)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, mpa_invalid, LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, mpa_negotiated,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const iwarp::cm::MpaParameters&, mpa_parameters,
                    const char*, rtr),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint8_t, revision, mpa_parameters.revision)
    lttng_ust_field_integer(std::uint8_t, crc, mpa_parameters.crc)
    lttng_ust_field_integer(std::uint8_t, send_markers, mpa_parameters.send_markers)
    lttng_ust_field_integer(std::uint8_t, receive_markers, mpa_parameters.receive_markers)
    lttng_ust_field_string(rtr, rtr)
    lttng_ust_field_integer(std::uint16_t, ird, mpa_parameters.ird)
    lttng_ust_field_integer(std::uint16_t, ord, mpa_parameters.ord)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, mpa_negotiated, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, terminate,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, direction, std::uint8_t, layer,
                    std::uint8_t, type, std::uint8_t, code, const char*, meaning),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(direction, direction)
    lttng_ust_field_integer(std::uint8_t, layer, layer)
    lttng_ust_field_integer(std::uint8_t, type, type)
    lttng_ust_field_integer(std::uint8_t, code, code)
    lttng_ust_field_string(meaning, meaning)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, terminate, LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, fault,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, spec, const char*, action),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(spec, spec)
    lttng_ust_field_string(action, action)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, fault, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, note,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, kind, const char*, text,
                    bool, failed),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(kind, kind)
    lttng_ust_field_string(text, text)
    lttng_ust_field_integer(std::uint8_t, failed, failed)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, note, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(iwarp_cm, with_backlog,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, backlog),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, backlog, backlog)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, with_backlog, iwarp_cm, listen,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, backlog))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_cm, with_backlog, iwarp_cm, backlog_full,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, backlog))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, listen, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, backlog_full, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, listener_matched,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint64_t, listener),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint64_t, listener, listener)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, listener_matched, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, listener_closed,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, abandoned),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, abandoned, abandoned)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, listener_closed, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, addr_resolve,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, addr_resolve, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, tos,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint8_t, tos),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint8_t, tos, tos)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, tos, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, socket_error,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, call, int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(call, call)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, socket_error, LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, tcp_timeout,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, unacknowledged,
                    std::uint32_t, mss, std::uint32_t, sacked),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, unacknowledged, unacknowledged)
    lttng_ust_field_integer(std::uint32_t, mss, mss)
    lttng_ust_field_integer(std::uint32_t, sacked, sacked)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, tcp_timeout, LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, by_hand,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, by_hand, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_cm, queue_pair,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, purpose),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(purpose, purpose)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_cm, queue_pair, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// NOLINTEND
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
