// Two queue pairs, each on a device of its own, joined by any channel. One thread runs both on a
// fake clock.
#pragma once

#include <gtest/gtest.h>

#include <array>

#include "tests/cm/hex.hpp"
#include "tests/support/fake_scheduler.hpp"
#include "transport/core/memory/region.hpp"
#include "transport/core/queue_pair.hpp"

namespace iwarp {
std::ostream& operator<<(std::ostream& stream, Status status);
}

namespace iwarp::test {

enum class ChannelKind : std::uint8_t {
  loopback,
  iwarp,                 // each end knows the other for ours
  iwarp_after_greeting,  // neither does, as between two hosts
  shared_memory,
  moving_to_shared_memory,  // in the middle of whatever the test does
};
inline constexpr std::array kEveryChannel{
    ChannelKind::loopback, ChannelKind::iwarp, ChannelKind::iwarp_after_greeting,
    ChannelKind::shared_memory, ChannelKind::moving_to_shared_memory};
std::string name_of(const testing::TestParamInfo<ChannelKind>& kind);

struct Shape {
  std::size_t memory = 4096;
  std::uint32_t depth = 64;
  std::size_t completions = 256;
  std::uint8_t rnr_retry = 7;
  std::size_t stream_room = 100'000;  // what the sockets between two iWARP ends would hold
};

// A queue pair in RESET, with all that it needs.
struct Side {
  explicit Side(const Shape& shape = {}, bool strict = false);
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side() { queue_pair->destroy(); }

  Slice slice(std::size_t offset, std::size_t length) const;
  RemoteAddress remote(std::size_t offset = 0) const;
  void store(std::size_t offset, Bytes bytes);
  Buffer load(std::size_t offset, std::size_t length) const;

  void post(SendRequest request, const Slice& local) const;
  void post(const SendRequest& request, std::size_t offset = 0, std::size_t length = 0) const {
    post(request, slice(offset, length));
  }
  void post_receive(std::uint64_t id, const Slice& local) const;
  void post_receive(std::uint64_t id, std::size_t offset = 0, std::size_t length = 0) const {
    post_receive(id, slice(offset, length));
  }
  // With every attribute that the transition needs.
  void move_to(ibv_qp_state state) const;
  ibv_qp_state state() const { return queue_pair->attributes().qp_state; }

  std::vector<Completion> take_sends() const { return take(*sends); }
  std::vector<Completion> take_receives() const { return take(*receives); }
  static std::vector<Completion> take(core::CompletionQueue& queue);

  std::uint8_t rnr_retry;
  FakeScheduler clock;
  std::shared_ptr<core::Domain> domain;
  Buffer memory;
  std::optional<core::Region> region;
  std::shared_ptr<core::CompletionQueue> sends;
  std::shared_ptr<core::CompletionQueue> receives;
  std::vector<ibv_event_type> events;
  std::shared_ptr<core::QueuePair> queue_pair;
  bool is_stopped = false;  // as a process in a debugger
};

// Both are in RTS, connected by hand.
class Pair {
 public:
  explicit Pair(ChannelKind kind, const Shape& shape = {});
  ~Pair();

  // Runs the sides that are not stopped until nothing moves.
  void settle();
  void pass(progress::Duration time);
  // As if its process were killed, where the channel can tell that from a destroyed queue pair.
  void kill(Side& side);

  Side a;
  Side b;

 private:
  class StreamEnd;
  void move_to_shared_memory();

  std::vector<std::unique_ptr<StreamEnd>> ends_;
};

}  // namespace iwarp::test
