#include "transport/rds/rdma/ring_share.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "transport/rds/protocol/header.hpp"

namespace iwarp::rds {
namespace {

// A lower limit may not bind, as for root or on the software device. If it does, the device says
// so.
constexpr rlim_t kUsualLockLimit = 8 << 20;

constinit std::atomic<std::uint64_t> frames_taken{0};

// Read once, since completion queues are sized by it.
std::uint64_t frames_to_share() {
  static const std::uint64_t frames = [] {
    rlimit limit{};
    ::getrlimit(RLIMIT_MEMLOCK, &limit);
    return std::max(limit.rlim_cur, kUsualLockLimit) / 2 / kMaxFrameSize;
  }();
  return frames;
}

}  // namespace

RingShare::RingShare(const NodeOptions& options, Size size) {
  const std::uint64_t total = size == Size::usual ? frames_to_share() : 0;
  std::uint64_t taken = frames_taken;
  do {
    rings_ = rings_within((total - std::min(taken, total)) / 2, options);
  } while (!frames_taken.compare_exchange_weak(taken, taken + rings_.frames()));
}

RingShare::~RingShare() { frames_taken -= rings_.frames(); }

// Twice what is shared, since the completions of a connection may outlast it.
std::uint32_t RingShare::most_frames(const NodeOptions& options) {
  const std::uint64_t peers = options.max_peers;
  return static_cast<std::uint32_t>(
      std::min(peers * (options.send_depth + options.receive_depth),
               peers * kSmallestRings.frames() + 2 * frames_to_share()));
}

}  // namespace iwarp::rds
