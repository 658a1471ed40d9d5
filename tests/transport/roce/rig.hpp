// roce0 in a network of the test's own: this host is 192.0.2.9 on eth0, and another is 192.0.2.2.
#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "tests/support/network_namespace.hpp"
#include "tests/transport/dropin/peers.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {

inline constexpr bool kIsStrict = TEST_IS_STRICT != 0;
inline constexpr std::uint32_t kQkey = 0x1234;
inline constexpr std::size_t kGrh = 40;

const NetworkNamespace& other_host();
Descriptor socket_on_other_host(int type);

ibv_gid gid_from(const char* text);
std::string text_of(const ibv_gid& gid);
// From and to the GID at that index.
ibv_ah_attr this_host(std::uint8_t index = 3);

struct Path {
  ibv_ah_attr address = this_host();
  ibv_mtu mtu = IBV_MTU_1024;
  std::uint32_t send_psn = 7;
  std::uint32_t receive_psn = 7;
  std::uint8_t rnr_retry = 7;
  int left_out = 0;  // of the mask for RTR
};
// Takes an RC or UC queue pair to RTS with whole masks. Returns what the step to RTR does.
int bring_up(const Queues& queues, std::uint32_t peer, const Path& path = {});
void pair_up(const Queues& one, const Queues& other);
ibv_qp_state state_of(const Queues& queues);

struct UnreliableQueues : Queues {
  UnreliableQueues() : Queues{64, nullptr, the_context(), IBV_QPT_UC} {}
};

// In RTS.
struct DatagramQueues : Queues {
  explicit DatagramQueues(std::uint32_t qkey = kQkey, ibv_srq* shared_receives = nullptr);

  // Waits for it to complete, and returns its status.
  ibv_wc_status send_to(std::uint32_t queue_pair, std::string_view text,
                        ibv_ah_attr address = this_host(), std::uint32_t qkey = kQkey) const;
  // Of the next completion, which must be of a receive at offset 0.
  std::string next_text() const;
};

}  // namespace iwarp::test
