// Choosing connections, requests and calls by port, peer and queue pair.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "iwarp/address.hpp"

namespace iwarp::faults {

// What a fault may befall. What is not known is left empty.
struct Target {
  struct Ends {
    Address local;
    Address remote;
  };

  // Its connection's and, on roce0, those of the rdma_cm id that its queue pair belongs to.
  std::array<Ends, 2> ends;
  std::uint32_t queue_pair = 0;
};

struct Selection {
  std::optional<std::uint16_t> port;  // at either end
  std::optional<Address> peer;        // with port 0 for any
  std::optional<std::uint32_t> queue_pair;

  bool has(const Target& target) const {
    return (!queue_pair || queue_pair == target.queue_pair) &&
           std::ranges::any_of(target.ends, [this](const auto& ends) { return has_ends(ends); });
  }
  bool operator==(const Selection&) const = default;

 private:
  bool has_ends(const Target::Ends& ends) const {
    if (port && port != ends.local.port && port != ends.remote.port) return false;
    return !peer || (peer->family == ends.remote.family && peer->ip == ends.remote.ip &&
                     (peer->port == 0 || peer->port == ends.remote.port));
  }
};

}  // namespace iwarp::faults
