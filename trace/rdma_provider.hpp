// The iwarp_rdma provider, described in docs/trace-events.md. Recorded traces hold the names of its
// events and fields, and must stay readable. LTTng includes this file several times.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER iwarp_rdma
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/rdma_provider.hpp"

#if !defined(IWARP_TRACE_RDMA_PROVIDER_HPP) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define IWARP_TRACE_RDMA_PROVIDER_HPP

#include <lttng/tracepoint.h>

#include "trace/label.hpp"
#include "trace/qp_change.hpp"

// clang-format off
// NOLINTBEGIN: LTTng's macros expand to C.

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, cm_call,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint64_t, cm_id, const char*, call,
                    int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer_hex(std::uint64_t, cm_id, cm_id)
    lttng_ust_field_string(call, call)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, cm_call, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, cm_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint64_t, cm_id, const char*, event,
                    int, status, const char*, private_data),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer_hex(std::uint64_t, cm_id, cm_id)
    lttng_ust_field_string(event, event)
    lttng_ust_field_integer(std::int32_t, status, status)
    lttng_ust_field_string(private_data, private_data)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, cm_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, wait_begin,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, call),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(call, call)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, wait_begin, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, wait_end,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, call, int, error),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(call, call)
    lttng_ust_field_integer(std::int32_t, error, error)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, wait_end, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, ack,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, event),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(event, event)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, ack, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, completion_ack,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, count),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, count, count)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, completion_ack, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, device,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, name, const char*, change,
                    int, error, const char*, program),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(name, name)
    lttng_ust_field_string(change, change)
    lttng_ust_field_integer(std::int32_t, error, error)
    lttng_ust_field_string(program, program)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, device, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, exit,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, int, status),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::int32_t, status, status)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, exit, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, qp_create,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, device,
                    const char*, type),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(device, device)
    lttng_ust_field_string(type, type)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, qp_create, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, qp_modify,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, device,
                    const iwarp::trace::QpChange&, change),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(device, device)
    lttng_ust_field_integer_hex(std::uint32_t, mask, change.mask)
    lttng_ust_field_string(state, change.state)
    lttng_ust_field_integer(std::uint32_t, dest_qp_num, change.dest_qp_num)
    lttng_ust_field_string(dgid, change.dgid.data())
    lttng_ust_field_integer(std::uint32_t, dlid, change.dlid)
    lttng_ust_field_string(gid, change.gid.data())
    lttng_ust_field_integer(std::uint32_t, lid, change.lid)
    lttng_ust_field_integer(std::uint32_t, sq_psn, change.sq_psn)
    lttng_ust_field_integer(std::uint32_t, rq_psn, change.rq_psn)
    lttng_ust_field_integer(std::uint32_t, path_mtu, change.path_mtu)
    lttng_ust_field_integer_hex(std::uint32_t, qp_access_flags, change.qp_access_flags)
    lttng_ust_field_integer(std::uint32_t, timeout, change.timeout)
    lttng_ust_field_integer(std::uint32_t, retry_cnt, change.retry_cnt)
    lttng_ust_field_integer(std::uint32_t, rnr_retry, change.rnr_retry)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, qp_modify, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, qp_destroy,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, device),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(device, device)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, qp_destroy, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, verb_error,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, verb, int, error,
                    const char*, reason),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(verb, verb)
    lttng_ust_field_integer(std::int32_t, error, error)
    lttng_ust_field_string(reason, reason)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, verb_error, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, posted_in_error,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, posted_in_error, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, stall,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, waits_for,
                    const char*, change),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(waits_for, waits_for)
    lttng_ust_field_string(change, change)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, stall, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, first_datagram,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, first_datagram, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, qp_state,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, state),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(state, state)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, qp_state, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, async_event,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, const char*, event,
                    const char*, device),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_string(event, event)
    lttng_ust_field_string(device, device)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, async_event, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, unsupported,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, what),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(what, what)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, unsupported, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, channel,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, const char*, name, const char*, reason),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_string(name, name)
    lttng_ust_field_string(reason, reason)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, channel, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, message_counts,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint64_t, send, std::uint64_t, write,
                    std::uint64_t, read_request, std::uint64_t, read_response),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint64_t, send, send)
    lttng_ust_field_integer(std::uint64_t, write, write)
    lttng_ust_field_integer(std::uint64_t, read_request, read_request)
    lttng_ust_field_integer(std::uint64_t, read_response, read_response)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, message_counts, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(iwarp_rdma, completion_error,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, std::uint64_t, wr_id,
                    const char*, opcode, const char*, status, const char*, device),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_integer_hex(std::uint64_t, wr_id, wr_id)
    lttng_ust_field_string(opcode, opcode)
    lttng_ust_field_string(status, status)
    lttng_ust_field_string(device, device)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, completion_error, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT_CLASS(iwarp_rdma, work,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, std::uint64_t, wr_id,
                    const char*, opcode, std::uint32_t, length),
  LTTNG_UST_TP_FIELDS(
    IWARP_LABEL_FIELDS(at)
    lttng_ust_field_integer(std::uint32_t, qp, qp)
    lttng_ust_field_integer_hex(std::uint64_t, wr_id, wr_id)
    lttng_ust_field_string(opcode, opcode)
    lttng_ust_field_integer(std::uint32_t, length, length)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_rdma, work, iwarp_rdma, post,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, std::uint64_t, wr_id,
                    const char*, opcode, std::uint32_t, length))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(iwarp_rdma, work, iwarp_rdma, completion,
  LTTNG_UST_TP_ARGS(const iwarp::trace::Label&, at, std::uint32_t, qp, std::uint64_t, wr_id,
                    const char*, opcode, std::uint32_t, length))
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, post, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
LTTNG_UST_TRACEPOINT_LOGLEVEL(iwarp_rdma, completion, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)

// NOLINTEND
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
