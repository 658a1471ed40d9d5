// The iwarp_rds provider, described in docs/trace-events.md. Recorded traces hold the names of its
// events and fields, and must stay readable. LTTng includes this file several times.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER iwarp_rds
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/rds_provider.hpp"

#if !defined(IWARP_TRACE_RDS_PROVIDER_HPP) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define IWARP_TRACE_RDS_PROVIDER_HPP

#include <lttng/tracepoint.h>

#include "trace/rds_label.hpp"

// clang-format off
// NOLINTBEGIN: LTTng's macros expand to C.

// The node begins to listen (`opened`), cannot (`failed`), or stops (`closed`).
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, listener,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, change, int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(change, change)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, listener, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// An attempt begins, as `initiator` or `responder`.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, connecting,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, role),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(role, role)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, connecting, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// `reconnects` is 0 the first time. `resent` messages are about to be sent again.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, up,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, role,
                    std::uint64_t, reconnects, std::uint64_t, resent),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(role, role)
    lttng_ust_field_integer(std::uint64_t, reconnects, reconnects)
    lttng_ust_field_integer(std::uint64_t, resent, resent)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, up, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

// Ends every `connecting`. `state` is `connecting`, `accepting` or `up`. By `kind`:
//   cm_event    `cause` and `number` are the event's; `status` is its status
//   completion  `cause` and `number` are the completion's status
//   call        `cause` is the call that failed; `number` is its errno
//   rejected    `cause` is the peer's reason, as in `reject`; `number` is its code
//   protocol    `cause` is what the peer did wrong, such as `bad_checksum`
//   local       `cause` is `timed_out`, `replaced` or `device_lost`
//   orderly     no failure: `cause` is `lost_race`, `closed`, `peer_closed` or `evicted`
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, down,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, state, const char*, kind,
                    const char*, cause, int, number, int, status),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(state, state)
    lttng_ust_field_string(kind, kind)
    lttng_ust_field_string(cause, cause)
    lttng_ust_field_integer(std::int32_t, number, number)
    lttng_ust_field_integer(std::int32_t, status, status)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, down, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

// The next attempt is planned, after `failures` in a row.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, back_off,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, std::uint32_t, failures,
                    std::uint64_t, delay_us),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, failures, failures)
    lttng_ust_field_integer(std::uint64_t, delay_us, delay_us)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, back_off, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// A request is turned down: `incompatible`, `lost_race`, `too_many_peers` or `unavailable`.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, reject,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, reason),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(reason, reason)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, reject, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

// The peer is a new incarnation.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, peer_restarted,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, std::uint64_t, in_doubt),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint64_t, in_doubt, in_doubt)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, peer_restarted, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, abandoned,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, std::uint64_t, messages),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint64_t, messages, messages)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, abandoned, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, cm_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, event, std::uint32_t, number,
                    int, status),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(event, event)
    lttng_ust_field_integer(std::uint32_t, number, number)
    lttng_ust_field_integer(std::int32_t, status, status)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, cm_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// `opcode` is `send` or `receive`.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, completion_error,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, opcode, const char*, status,
                    std::uint32_t, number, std::uint32_t, vendor_error),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(opcode, opcode)
    lttng_ust_field_string(status, status)
    lttng_ust_field_integer(std::uint32_t, number, number)
    lttng_ust_field_integer(std::uint32_t, vendor_error, vendor_error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, completion_error, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, async_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, device, const char*, event,
                    std::uint32_t, number),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(device, device)
    lttng_ust_field_string(event, event)
    lttng_ust_field_integer(std::uint32_t, number, number)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, async_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

// `change` is `opened` or `closed`.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, device,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, name, const char*, change),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(name, name)
    lttng_ust_field_string(change, change)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, device, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// `tunable` is a field of NodeOptions.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, clamp,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, const char*, device, const char*, tunable,
                    std::uint32_t, wanted, std::uint32_t, granted),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_string(device, device)
    lttng_ust_field_string(tunable, tunable)
    lttng_ust_field_integer(std::uint32_t, wanted, wanted)
    lttng_ust_field_integer(std::uint32_t, granted, granted)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, clamp, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

// A local port becomes congested, or free.
LTTNG_UST_TRACEPOINT_EVENT(iwarp_rds, congestion,
  LTTNG_UST_TP_ARGS(const iwarp::trace::RdsLabel&, at, std::uint16_t, port,
                    std::uint8_t, congested),
  LTTNG_UST_TP_FIELDS(
    IWARP_RDS_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint16_t, port, port)
    lttng_ust_field_integer(std::uint8_t, congested, congested)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rds, congestion, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

// NOLINTEND
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
