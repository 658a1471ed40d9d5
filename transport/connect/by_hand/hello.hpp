// The private data of the connections that queue pairs make by hand.
#pragma once

#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "transport/connect/by_hand/identity.hpp"
#include "transport/core/queue_pair.hpp"

namespace iwarp::connect {

// In the MPA request: which queue pair calls which.
struct Hello {
  enum class Purpose : std::uint8_t {
    connect,
    inquire,    // whether the callee is ready for the caller
    confirm,    // whether `callee_proof` is what the callee shows to the caller
    datagrams,  // to any of the callee's UD queue pairs
  };

  Purpose purpose = Purpose::connect;
  Identity caller;  // with its request proof for a secret
  std::uint32_t caller_queue_pair = 0;
  std::uint64_t callee_proof = 0;
  std::uint32_t callee_queue_pair = 0;
  ibv_qp_type type = IBV_QPT_RC;
  core::PathAttributes path;

  std::vector<std::byte> emit() const;
  static std::optional<Hello> parse(Bytes in);
};

// In the MPA reply.
struct Acceptance {
  std::uint32_t proof = 0;
  core::PathAttributes path;

  std::vector<std::byte> emit() const;
  static std::optional<Acceptance> parse(Bytes in);
};

}  // namespace iwarp::connect
