#include "transport/connect/by_hand/identity.hpp"

#include <algorithm>

#include "cm/bytes.hpp"
#include "transport/system/random.hpp"

namespace iwarp::connect {
namespace {

// A GID is this prefix, from IPv6's unique local range, then 4 bytes of address, 2 of port and 8 of
// secret.
constexpr std::uint16_t kPrefix = 0xFD69;

}  // namespace

std::uint64_t Identity::new_secret() { return unpredictable<std::uint64_t>() | 0x1'0000'0001; }

ibv_gid Identity::to_gid() const {
  ibv_gid gid{};
  const MutableBytes out = std::as_writable_bytes(std::span{gid.raw});
  store_be<std::uint16_t>(out, 0, kPrefix);
  std::copy_n(listener.ip.begin(), 4, gid.raw + 2);
  store_be<std::uint16_t>(out, 6, listener.port);
  store_be<std::uint64_t>(out, 8, secret);
  return gid;
}

std::optional<Identity> Identity::from_gid(const ibv_gid& gid) {
  const Bytes in = std::as_bytes(std::span{gid.raw});
  if (load_be<std::uint16_t>(in, 0) != kPrefix) return std::nullopt;
  Identity identity{
      .listener = {.family = Address::Family::ipv4, .port = load_be<std::uint16_t>(in, 6)},
      .secret = load_be<std::uint64_t>(in, 8)};
  std::copy_n(gid.raw + 2, 4, identity.listener.ip.begin());
  return identity;
}

}  // namespace iwarp::connect
