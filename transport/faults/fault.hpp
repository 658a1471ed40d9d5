// A fault on demand: what is to happen, when, and to which connections.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "cm/states.hpp"
#include "cm/tcp_endpoint.hpp"
#include "transport/wire/violation.hpp"

namespace iwarp::faults {

enum class Action : std::uint8_t {
  reject,
  reset,
  close,
  delay,
  silence,
  bad_crc,
  terminate,
  drop,
  duplicate,
  fail,
  port_down,
  remove,
};

using Segment = cm::SegmentKind;

// The calls of rdma-core that can be made to fail.
enum class Verb : std::uint8_t {
  open_device,
  alloc_pd,
  reg_mr,
  create_comp_channel,
  create_cq,
  create_srq,
  create_qp,
  modify_qp,
  post_send,
  post_recv,
  poll_cq,
  req_notify_cq,
  create_id,
  bind_addr,
  resolve_addr,
  resolve_route,
  listen,
  connect,
  accept,
  reject,
  disconnect,
};

using Duration = std::chrono::microseconds;

// These two count what a connection has sent and received together.
struct AfterMessages {
  std::uint64_t count = 0;
};
struct AfterBytes {
  std::uint64_t count = 0;
};
// Since the connection was established or, for a fault of the device, since that was first used.
struct AfterTime {
  Duration time{};
};
using Trigger = std::variant<cm::State, AfterMessages, AfterBytes, AfterTime, Segment, Verb>;

struct Fault {
  std::string spec;  // as it was written
  Action action = Action::reset;
  Trigger trigger;

  std::optional<Duration> duration;  // of a delay or an outage
  wire::Violation violation = wire::kLocalFailure;
  int error = 0;            // of a failing verb
  std::uint64_t times = 1;  // how many segments of a connection it applies to

  // Which connections it applies to or, for a verb, which calls. They are numbered from 1.
  std::optional<std::uint64_t> only;
  double probability = 1;
  std::uint64_t seed = 0;

  bool hits_the_device() const { return action == Action::port_down || action == Action::remove; }
  // False if the device's clock or a call triggers it.
  bool belongs_to_a_connection() const {
    return action != Action::fail &&
           !(hits_the_device() && std::holds_alternative<AfterTime>(trigger));
  }
};

const char* name_of(Action action);
const char* name_of(Verb verb);

}  // namespace iwarp::faults
