#include "transport/connect/by_hand/identity.hpp"

#include <algorithm>

#include "transport/system/random.hpp"

namespace iwarp::connect {
namespace {

// A GID is this prefix, from IPv6's unique local range, then 4 bytes of address, 2 of port and 8 of
// secret. An introduction is the caller's GID and queue pair, then the callee's proof and its,
// then a byte that is 1 for an inquiry.
constexpr std::uint16_t kPrefix = 0xFD69;
constexpr std::size_t kIntroductionSize = 33;

}  // namespace

std::vector<std::byte> Identity::reply_proof() const {
  std::vector<std::byte> proof(sizeof(std::uint32_t));
  store_be<std::uint32_t>(proof, 0, static_cast<std::uint32_t>(secret));
  return proof;
}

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

std::vector<std::byte> Introduction::emit() const {
  std::vector<std::byte> out(kIntroductionSize);
  const ibv_gid gid = caller.to_gid();
  std::memcpy(out.data(), gid.raw, sizeof gid.raw);
  store_be<std::uint32_t>(out, 16, caller_queue_pair);
  store_be<std::uint64_t>(out, 20, callee_proof);
  store_be<std::uint32_t>(out, 28, callee_queue_pair);
  store_be<std::uint8_t>(out, 32, is_inquiry ? 1 : 0);
  return out;
}

std::optional<Introduction> Introduction::parse(Bytes in) {
  if (in.size() != kIntroductionSize) return std::nullopt;
  ibv_gid gid{};
  std::memcpy(gid.raw, in.data(), sizeof gid.raw);
  const auto caller = Identity::from_gid(gid);
  if (!caller) return std::nullopt;
  return Introduction{*caller, load_be<std::uint32_t>(in, 16), load_be<std::uint64_t>(in, 20),
                      load_be<std::uint32_t>(in, 28), load_be<std::uint8_t>(in, 32) == 1};
}

}  // namespace iwarp::connect
