// Two connected queue pairs in this process, the first of which reads and writes the second's
// memory.
#pragma once

#include <optional>

#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {

struct ConnectedPair {
  ConnectedPair() { connect(client, initiator, server, target); }

  // Nothing if it is denied.
  std::optional<std::string> read(const void* address, std::uint32_t key,
                                  std::uint32_t size) const {
    ibv_sge sink = initiator.slice(0, size);
    initiator.post({.sg_list = &sink,
                    .num_sge = 1,
                    .opcode = IBV_WR_RDMA_READ,
                    .wr = {.rdma = {reinterpret_cast<std::uintptr_t>(address), key}}});
    if (initiator.next_completion().status != IBV_WC_SUCCESS) return std::nullopt;
    return std::string{initiator.text(0, size)};
  }

  // What a Read then finds there.
  std::optional<std::string> write(const void* address, std::uint32_t key,
                                   std::string_view text) const {
    initiator.write(text, reinterpret_cast<std::uintptr_t>(address), key);
    if (initiator.next_completion().status != IBV_WC_SUCCESS) return std::nullopt;
    return read(address, key, static_cast<std::uint32_t>(text.size()));
  }

  bool works() const { return write(target.buffer.data(), target.mr->rkey, "alive") == "alive"; }

  Queues initiator;
  Queues target;
  Channel client;
  Channel server;
};

}  // namespace iwarp::test
