// Emits the iwarp_rdma events that only rdma-core's interface has: waits, acknowledgements and
// devices.
#pragma once

#include <cerrno>
#include <cstdint>

#include "trace/trace_id.hpp"

namespace iwarp::trace {

// The time spent in a call that can block. Leaves errno alone, and is no cancellation point.
class Wait {
 public:
  explicit Wait(const char* call, const TraceId& trace_id = {});
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

  // By the end, more may be known about the connection.
  void rename(const TraceId& trace_id) { trace_id_ = trace_id; }
  // Returns `error`.
  int ends_with(int error) { return error_ = error; }

 private:
  const char* call_;
  TraceId trace_id_;
  int error_ = ECANCELED;  // nothing else leaves a call without a result
};

enum class DeviceChange : std::uint8_t { opened, closed, removed };

void device(const char* name, DeviceChange change, int error = 0);
// `event` is the name of an rdma_cm event or of an asynchronous one.
void ack(const TraceId& trace_id, const char* event);
void completion_ack(unsigned count);

// For callers that have work to do before they can record.
bool records_waits();
bool records_acks();
bool records_posts();
bool records_completions();

}  // namespace iwarp::trace
