// How a process that connects queue pairs by hand is found and recognised.
//
// Its GID holds the address and port on which it listens, and a secret. Its LID is the port alone,
// for programs that exchange no GID; those reach only processes of their own user on this host.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"

namespace iwarp::connect {

struct Identity {
  Address listener;
  std::uint64_t secret = 0;  // 0 if it is not known

  // A request shows one half of each side's secret, and the reply the other half of the callee's.
  // So whoever has taken over a port learns nothing with which to answer.
  std::uint64_t request_proof() const { return secret & ~std::uint64_t{UINT32_MAX}; }
  std::vector<std::byte> reply_proof() const;
  // Neither half is zero.
  static std::uint64_t new_secret();

  ibv_gid to_gid() const;
  // Empty if the GID is not one of ours.
  static std::optional<Identity> from_gid(const ibv_gid& gid);
};

// The private data of the MPA request: which queue pair calls which.
struct Introduction {
  Identity caller;  // with its request proof for a secret
  std::uint32_t caller_queue_pair = 0;
  std::uint64_t callee_proof = 0;
  std::uint32_t callee_queue_pair = 0;
  bool is_inquiry = false;  // it only asks whether the callee is ready for the caller

  std::vector<std::byte> emit() const;
  static std::optional<Introduction> parse(Bytes in);
};

}  // namespace iwarp::connect
