#include "transport/rds/protocol/policy.hpp"

#include <algorithm>
#include <tuple>

namespace iwarp::rds {

bool AddressOrder::operator()(const Address& one, const Address& other) const {
  return std::tie(one.ip, one.port) < std::tie(other.ip, other.port);
}

std::chrono::microseconds BackOff::next() {
  const std::uint32_t earlier = failures_++;
  if (earlier == 0) return {};
  const std::int64_t ceiling =
      std::min<std::int64_t>(1000 << std::min(earlier - 1, kDoublings), 1'000'000);
  return std::chrono::microseconds{std::uniform_int_distribution{ceiling / 2, ceiling}(random_)};
}

NodeOptions clamped(NodeOptions options, const DeviceLimits& limits) {
  const std::uint32_t deepest = std::max(std::min(limits.queue_depth, limits.completions / 2), 1U);
  options.send_depth = std::min(options.send_depth, deepest);
  options.receive_depth = std::min(options.receive_depth, deepest);
  options.max_peers = std::min({options.max_peers, limits.queue_pairs,
                                limits.completions / (options.send_depth + options.receive_depth)});
  return options;
}

Rings rings_within(std::uint64_t frames, const NodeOptions& options) {
  const Rings wanted{options.send_depth, options.receive_depth};
  if (frames >= wanted.frames()) return wanted;
  const auto cut = [&](std::uint32_t depth, std::uint32_t fewest) {
    const auto share = static_cast<std::uint32_t>(frames * depth / wanted.frames());
    return std::min(depth, std::max(share, fewest));
  };
  return {cut(wanted.send, kSmallestRings.send), cut(wanted.receive, kSmallestRings.receive)};
}

}  // namespace iwarp::rds
