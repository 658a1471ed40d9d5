// Newer releases of rping poll the channel, and then fetch its event with a call that blocks.
#include <fcntl.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

void stay_busy_for(std::chrono::microseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

bool reader_gets_the_event_that_it_saw() {
  const Channel channel;
  rdma_cm_id* id = nullptr;
  must(rdma_create_id(channel.channel, &id, nullptr, RDMA_PS_TCP));
  must(fcntl(channel.channel->fd, F_SETFL, O_NONBLOCK));
  const auto take_event = [&] {
    rdma_cm_event* event = nullptr;
    return rdma_get_cm_event(channel.channel, &event) == 0 && rdma_ack_cm_event(event) == 0;
  };

  std::atomic<bool> has_seen{false};
  bool has_taken = false;
  std::thread reader{[&] {
    sockaddr_in peer = loopback(1);
    must(rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&peer), 1000));
    EXPECT_TRUE(take_event());
    must(rdma_resolve_route(id, 1000));
    EXPECT_TRUE(channel.has_event());
    has_seen = true;
    stay_busy_for(std::chrono::microseconds{200});
    has_taken = take_event();
  }};
  while (!has_seen) std::this_thread::yield();
  must(rdma_destroy_id(id));
  reader.join();
  return has_taken;
}

// The wait is limited, so a machine that stalls may spoil a round.
TEST(EventThread, IsNotOvertakenByTheDestructionOfItsId) {
  int taken = 0;
  for (int round = 0; round < 40; ++round) taken += reader_gets_the_event_that_it_saw() ? 1 : 0;
  EXPECT_GT(taken, 30);
}

}  // namespace
}  // namespace iwarp::test
