// Emits the iwarp_rds events. Events and statuses are given as rdma-core's values.
#pragma once

#include <chrono>
#include <cstdint>

#include "trace/rds_label.hpp"

namespace iwarp::trace::rds {

// Why a connection ended. rds_provider.hpp lists the kinds.
struct Cause {
  const char* kind;
  const char* name;
  int number = 0;
  int status = 0;
};

void listener(const RdsTraceId& trace_id, const char* change, int error);
void connecting(const RdsTraceId& trace_id, const char* role);
void up(const RdsTraceId& trace_id, const char* role, std::uint64_t reconnects,
        std::uint64_t resent);
void down(const RdsTraceId& trace_id, const char* state, const Cause& cause);
void back_off(const RdsTraceId& trace_id, std::uint32_t failures, std::chrono::microseconds delay);
void reject(const RdsTraceId& trace_id, const char* reason);
void peer_restarted(const RdsTraceId& trace_id, std::uint64_t in_doubt);
void abandoned(const RdsTraceId& trace_id, std::uint64_t messages);
void congestion(const RdsTraceId& trace_id, std::uint16_t port, bool congested);

void cm_event(const RdsTraceId& trace_id, std::uint32_t event, int status);
void completion_error(const RdsTraceId& trace_id, const char* opcode, std::uint32_t status,
                      std::uint32_t vendor_error);
void async_event(const RdsTraceId& trace_id, const char* device, std::uint32_t event);
void device(const RdsTraceId& trace_id, const char* name, const char* change);
void clamp(const RdsTraceId& trace_id, const char* device, const char* tunable,
           std::uint32_t wanted, std::uint32_t granted);

}  // namespace iwarp::trace::rds
