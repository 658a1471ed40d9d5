// What one device of a running program is doing. It holds no key, secret or payload.
//
// States, types, statuses and events have rdma-core's numbers. A time is a lower bound in
// milliseconds: where no clock was read, it counts from the first snapshot that showed the wait.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cm/states.hpp"
#include "iwarp/address.hpp"

namespace iwarp::status {

using Milliseconds = std::uint64_t;

struct Listener {
  Address local;
  bool is_by_hand = false;     // it is the device's own, for queue pairs that name each other
  std::uint32_t requests = 0;  // that the program has not taken
};

struct Connection {
  std::uint64_t number = 0;  // as a fault's `connection N` counts
  cm::State state = cm::State::unknown;
  Milliseconds in_state = 0;
  Address local;
  Address remote;
  bool is_by_hand = false;
  bool uses_shared_memory = false;
  bool is_muted = false;  // by a fault
};

// What keeps the oldest request of a send queue from completing.
enum class Wait : std::uint8_t { none, answer, peer_receive, peer_rtr, retries, rts };

struct QueuePair {
  std::uint32_t number = 0;
  std::uint32_t type = 0;
  std::uint32_t state = 0;
  std::uint32_t failure = 0;  // the status for which it is in an error state, if one is the cause
  bool has_overrun = false;   // or else its completion queue is

  std::uint64_t connection = 0;  // 0 for none
  bool is_connected = false;
  Address peer;
  std::uint32_t peer_number = 0;  // 0 unless it is connected by hand
  Address cm_local;               // on roce0, the ends of the rdma_cm id that it belongs to
  Address cm_remote;

  std::uint64_t sends = 0;  // posted and not complete
  std::uint64_t receives = 0;
  bool shares_receives = false;
  std::uint64_t unpolled = 0;

  Wait wait = Wait::none;
  Milliseconds waited = 0;
  std::string oldest_operation;
  std::uint64_t oldest_id = 0;

  bool lacks_receive = false;  // for a message that has arrived
  Milliseconds lacked = 0;
};

// A thread is inside a call that waits.
struct BlockedCall {
  enum class For : std::uint8_t { event, cm_acknowledgement, verbs_acknowledgement };

  std::string name;
  For waits_for = For::event;
  std::uint64_t id = 0;  // the address of the rdma_cm_id, if it is about one
  Milliseconds waited = 0;
};

// One of rdma_cm's that the program has taken and not acknowledged.
struct HeldEvent {
  std::uint32_t type = 0;
  std::uint64_t id = 0;  // that cannot be destroyed until then
  Milliseconds held = 0;
};

struct Snapshot {
  std::string device;
  std::vector<Listener> listeners;
  std::vector<Connection> connections;
  std::vector<QueuePair> queue_pairs;
  std::vector<BlockedCall> calls;
  std::vector<HeldEvent> events;
};

}  // namespace iwarp::status
