// What the tracer's entry points share. Each forwards its call unchanged, on the program's thread.
// None is noexcept, since cancellation unwinds through them.
#pragma once

#include <cerrno>

#include "trace/call_events.hpp"
#include "trace/rdma_events.hpp"
#include "trace/record_safely.hpp"
#include "trace/underlying.hpp"
#include "trace/verb_events.hpp"

#define IWARP_EXPORT extern "C" __attribute__((visibility("default")))

namespace iwarp::trace::passthrough {

// Some of rdma-core's functions return the error, and others a negative number with it in errno.
inline int error_in(int result) { return result < 0 ? errno : result; }

// Passes on the result of a verb that returns an object, and records it if that is null.
template <typename Object>
Object* made_by(const char* verb, Object* object) {
  if (object == nullptr) verb_error(verb, errno);
  return object;
}

// A program may spin on a descriptor that does not block, and that is no wait.
bool is_recorded_wait_on(int descriptor);

// Forwards a call that takes the next event from `descriptor`.
template <typename Function, typename... Arguments>
int wait_on(int descriptor, const TraceId& trace_id, Next<Function>& call, Arguments... arguments) {
  if (!is_recorded_wait_on(descriptor)) return call(arguments...);
  Wait wait{call.name(), trace_id};
  const int result = call(arguments...);
  wait.ends_with(error_in(result));
  return result;
}

}  // namespace iwarp::trace::passthrough
