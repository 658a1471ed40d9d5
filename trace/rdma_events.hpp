// Emits the iwarp_rdma events. Nothing is formatted while a tracepoint is off.
// Events, states and statuses are given as rdma-core's values.
#pragma once

#include <cstdint>

#include "cm/bytes.hpp"
#include "trace/message_counts.hpp"
#include "trace/trace_id.hpp"

namespace iwarp::trace {

struct Work {
  std::uint32_t qp;
  std::uint64_t id;
  const char* opcode;
  std::uint32_t length;
  const char* device = "none";  // for a process that may have several
};

// What a queue pair has waited for, for long enough to call it a stall.
enum class Awaited : std::uint8_t { receive, initiator };

// `cm_id` is the address of the program's rdma_cm_id.
void cm_call(const TraceId& trace_id, std::uint64_t cm_id, const char* call, int error);
void cm_event(const TraceId& trace_id, std::uint64_t cm_id, std::uint32_t event, int status,
              Bytes private_data = {});

void qp_state(const TraceId& trace_id, std::uint32_t qp, std::uint32_t state);
void async_event(const TraceId& trace_id, std::uint32_t qp, std::uint32_t event,
                 const char* device = "none");
void stall(const TraceId& trace_id, std::uint32_t qp, Awaited awaited, bool begins);
// The requests that are flushed next were posted to a queue pair that had failed already.
void posted_in_error(const TraceId& trace_id, std::uint32_t qp);
void unsupported(const TraceId& trace_id, const char* what);
// `name` carries the requests from now on, or stays for that reason.
void channel(const TraceId& trace_id, const char* name, const char* reason = "none");
void message_counts(const TraceId& trace_id, const MessageCounts& counts);

// Whether either of the next two would record a success.
bool records_messages();
void post(const TraceId& trace_id, const Work& work);
// A success is a debug event; a failure is always recorded.
void completion(const TraceId& trace_id, const Work& work, std::uint32_t status);

}  // namespace iwarp::trace
