// What both providers share: the three fields that open every event.
#pragma once

#include <string>

#include "trace/format.hpp"
#include "trace/subject.hpp"

namespace iwarp::trace {

// A subject in text. It is built in a tracepoint's arguments, which LTTng evaluates only while the
// tracepoint is on.
struct Label {
  explicit Label(const Subject& subject)
      : node{subject.node},
        local{print_ip_addr(subject.local)},
        remote{print_ip_addr(subject.remote)} {}

  std::uint64_t node;
  std::string local;
  std::string remote;
};

}  // namespace iwarp::trace

// clang-format off
#define IWARP_LABEL_FIELDS(label)                              \
  lttng_ust_field_integer(std::uint64_t, node, (label).node)   \
  lttng_ust_field_string(local, (label).local.c_str())         \
  lttng_ust_field_string(remote, (label).remote.c_str())
// clang-format on
