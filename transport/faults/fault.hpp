// A fault on demand: what is to happen, when, and to which connections.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "cm/states.hpp"
#include "cm/tcp_endpoint.hpp"
#include "transport/faults/selection.hpp"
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
  complete,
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

enum class WorkQueue : std::uint8_t { send, receive };

using Duration = std::chrono::microseconds;

// These two count what a connection has sent and received together.
struct AfterMessages {
  std::uint64_t count = 0;
};
struct AfterBytes {
  std::uint64_t count = 0;
};
// Since the connection was established or, for a fault of the device, since that was first used.
// If the fault was added later, since then.
struct AfterTime {
  Duration time{};
};
// When the fault is added, and so only on the connections that there are.
struct Now {};
using Trigger =
    std::variant<cm::State, AfterMessages, AfterBytes, AfterTime, Segment, Verb, WorkQueue, Now>;

struct Fault {
  std::string spec;  // as it was written
  Action action = Action::reset;
  Trigger trigger;

  std::optional<Duration> duration;  // of a delay or an outage
  wire::Violation violation = wire::kLocalFailure;
  int error = 0;            // of a failing verb
  unsigned status = 0;      // of a request, as verbs number it
  std::uint64_t times = 1;  // how many segments of a connection it applies to

  // Which connections, calls or requests it applies to. They are numbered from 1.
  Selection selection;
  std::optional<std::uint64_t> only;
  double probability = 1;
  std::uint64_t seed = 0;

  std::uint64_t position = 0;                      // in its plan
  std::chrono::steady_clock::time_point added_at;  // if the program was running by then

  // By number and by chance. The selection is not asked.
  bool chooses(std::uint64_t number) const;
  bool is_for_now() const { return std::holds_alternative<Now>(trigger); }
  bool hits_the_device() const { return action == Action::port_down || action == Action::remove; }
  // False if the device's clock, a call or a request triggers it.
  bool belongs_to_a_connection() const {
    return action != Action::fail && action != Action::complete &&
           !(hits_the_device() && (is_for_now() || std::holds_alternative<AfterTime>(trigger)));
  }
};

const char* name_of(Action action);
const char* name_of(Verb verb);

}  // namespace iwarp::faults
