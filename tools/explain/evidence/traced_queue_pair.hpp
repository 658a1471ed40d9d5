// What a trace shows of a queue pair on any device, from its making or its last reset on: the
// attributes that its program gave it, and what it was told.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// A GID is in the notation of IPv6. What is not known is empty or 0.
struct PortAddress {
  std::string gid;
  std::uint32_t lid = 0;
};

struct TracedQueuePair {
  struct Closing {
    enum class How : std::uint8_t { destroyed, reset, moved_to_error, process_exited };

    Timestamp time{};
    How how = How::destroyed;
  };

  struct IdAddresses {
    std::string local;
    std::string remote;
  };

  std::shared_ptr<const Process> process;
  std::string clock;
  std::string device;
  std::uint32_t number = 0;
  Service service = Service::rc;

  Timestamp created_at{};
  std::optional<Timestamp> init_at;
  std::optional<Timestamp> ready_at;    // in RTR
  std::optional<Timestamp> sending_at;  // in RTS
  std::optional<Closing> closed;        // by a verb of its program
  Timestamp observed_until{};

  std::optional<IdAddresses> cm_id;  // on roce0, where the id has a connection of its own
  PortAddress address;               // its GID is the port's first, until it has chosen one
  bool has_chosen_gid = false;
  PortAddress destination;
  std::optional<std::uint32_t> dest_qp_num;
  std::optional<std::uint32_t> sq_psn;
  std::optional<std::uint32_t> rq_psn;
  std::optional<std::uint32_t> path_mtu;
  std::optional<std::uint32_t> qp_access_flags;
  std::optional<std::uint32_t> timeout;
  std::optional<std::uint32_t> retry_cnt;
  std::optional<std::uint32_t> rnr_retry;

  std::vector<ProgramEvent> failures;  // the first of each kind, and no flushes
  std::optional<HeldRequest> held_request;
  // What came of the software device's last attempt to reach the peer's process, as a clause.
  std::string last_contact;
  std::vector<std::string> notes;  // from such attempts, which are not listed

  // A live session has it in several reports, and must list it once, or again if it then fails.
  bool is_due = false;
  bool is_listed = false;
  bool is_listed_as_failed = false;

  bool has_failed() const { return !failures.empty() || held_request; }
  // A process that exits closes what it has left.
  std::optional<Closing> closing() const;
  // "queue pair 0x63 of rping[4242]"
  std::string label() const;
};

// Whether the GID or the LID that one was given is the other's. Empty if the trace does not show
// it.
std::optional<bool> is_addressed_to(const TracedQueuePair& one, const TracedQueuePair& other);

// How far the other's clock is ahead. Hosts' clocks are believed, unless by them two queue pairs
// that have named each other did not exist at the same time.
std::chrono::nanoseconds lead_of_peer(const TracedQueuePair& one, const TracedQueuePair& other);

// "192.0.2.2", "fe80::1" or "LID 5", or empty.
std::string host_of(const PortAddress& address);

}  // namespace iwarp::tools
