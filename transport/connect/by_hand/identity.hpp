// How a process that connects queue pairs by hand is found and recognised.
//
// On iWARP its GID holds the address and port on which it listens, and a secret. Its LID is the
// port alone, for programs that exchange no GID; those reach only processes of their own user on
// this host.
#pragma once

#include <infiniband/verbs.h>

#include <optional>

#include "iwarp/address.hpp"

namespace iwarp::connect {

struct Identity {
  Address listener;
  std::uint64_t secret = 0;  // 0 if it is not known

  // A request shows one half of each side's secret, and the reply the other half of the callee's.
  // So whoever has taken over a port learns nothing with which to answer.
  std::uint64_t request_proof() const { return secret & ~std::uint64_t{UINT32_MAX}; }
  std::uint32_t reply_proof() const { return static_cast<std::uint32_t>(secret); }
  // Neither half is zero.
  static std::uint64_t new_secret();

  ibv_gid to_gid() const;
  // Empty if the GID is not one of ours.
  static std::optional<Identity> from_gid(const ibv_gid& gid);
};

}  // namespace iwarp::connect
