// What running programs have been waiting for, and the likely cause. Pure.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/status/query.hpp"

namespace iwarp::tools::live {

// A shorter wait is no stall.
inline constexpr status::Milliseconds kLongWait = 1000;

// The texts are safe for a terminal.
struct Stall {
  const char* cause;  // docs/status.md lists them
  std::string summary;
  std::string advice;
  std::optional<std::uint32_t> queue_pair;
  std::optional<std::uint64_t> connection;
};

class Diagnosis {
 public:
  // They must outlive it. Where a peer is among them, its side is told too.
  explicit Diagnosis(const std::vector<Program>& programs);

  // What has lasted at least that long, causes before consequences.
  std::vector<Stall> stalls_of(const Program& program,
                               status::Milliseconds least = kLongWait) const;

 private:
  struct Owner {
    const Program* program;
    std::map<std::uint32_t, const status::QueuePair*> queue_pairs;
  };

  // These two are null if it is not among the programs.
  const Owner* owner_of_peer(const status::QueuePair& queue_pair) const;
  const status::QueuePair* peer_of(const status::QueuePair& queue_pair) const;
  Stall stall_of_sends(const status::QueuePair& queue_pair, bool is_muted) const;
  Stall peer_is_not_connected(const status::QueuePair& queue_pair, std::string summary) const;

  std::vector<Owner> owners_;                   // one for each device
  std::map<std::string, std::size_t> by_hand_;  // the owner of each such listener
};

std::string age_text(status::Milliseconds age);
// "RTS"
std::string state_text(std::uint32_t queue_pair_state);
const char* type_text(std::uint32_t queue_pair_type);
// As in JSON; null for none.
const char* name_of(status::Wait wait);

}  // namespace iwarp::tools::live
