// What a device claims to be, and how it treats programs that its kind of adapter would not run.
#pragma once

#include <infiniband/verbs.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>

#include "trace/cm_events.hpp"

namespace iwarp::core {

// Something that programs do and some adapters refuse. It is known by the note that it leaves.
using Habit = trace::Note;

class Habits {
 public:
  constexpr Habits() = default;
  constexpr Habits(std::initializer_list<Habit> habits) {
    for (const Habit habit : habits) add(habit);
  }

  constexpr bool has(Habit habit) const { return (bits_ & bit(habit)) != 0; }
  constexpr void add(Habit habit) { bits_ |= bit(habit); }

 private:
  static constexpr std::uint32_t bit(Habit habit) { return 1U << static_cast<unsigned>(habit); }

  std::uint32_t bits_ = 0;
};

struct Profile {
  const char* name;
  ibv_node_type node_type;
  ibv_transport_type transport;
  ibv_qp_state first_state;  // of a queue pair

  // Every other habit works, with a note.
  Habits usual;  // these work without one
  Habits refused;

  // Whether it tells our own peers what standard iWARP cannot, such as acknowledgements.
  bool extends_iwarp;
  // Whether an initiator with a queue pair of its own finishes the set-up, as on InfiniBand.
  bool reports_connect_response;

  bool reports_timewait_exit;
  // InfiniBand has no NAK for it, so the requester runs out of retries.
  bool hides_failed_invalidation;
  // Whether a `timeout` of 0 waits for ever even for a peer that is known to have gone.
  bool retries_for_ever_without_timeout;
  // The status of RDMA_CM_EVENT_REJECTED, for a reject and for a port on which nothing listens.
  int status_of_reject;
  int status_of_refusal;
  // An adapter gives up when the queue pair's attributes say. Software is slower, so these are the
  // least times to wait: for a peer to get to RTR, for one that has gone, and for its receive.
  std::chrono::milliseconds least_wait_for_start;
  std::chrono::milliseconds least_wait_after_loss;
  std::chrono::milliseconds least_wait_for_receive;
  // A UD or UC message that finds no receive is dropped after this. An adapter's never waits, but
  // neither do its messages pile up while the program has no core.
  std::chrono::milliseconds wait_for_unreliable_receive;

  bool is_roce() const { return transport == IBV_TRANSPORT_IB; }

  // Leaves the habit's note, if it has one here. False if the habit is refused.
  bool allows(Habit habit, const trace::TraceId& trace_id = {}) const;
};

const Profile& profile_for(bool strict, bool roce = false);

}  // namespace iwarp::core
