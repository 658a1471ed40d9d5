// What both providers share: the three fields that open every event.
#pragma once

#include "trace/format.hpp"
#include "trace/trace_id.hpp"

namespace iwarp::trace {

// A TraceId in text. It is built in a tracepoint's arguments, which LTTng evaluates only while the
// tracepoint is on.
struct Label {
  explicit Label(const TraceId& trace_id);

  std::uint64_t node;
  // Valid until this thread has made a few more labels.
  const char* local;
  const char* remote;
};

}  // namespace iwarp::trace

// clang-format off
#define IWARP_LABEL_FIELDS(label)                              \
  lttng_ust_field_integer(std::uint64_t, node, (label).node)   \
  lttng_ust_field_string(local, (label).local)                 \
  lttng_ust_field_string(remote, (label).remote)
// clang-format on
