#include "transport/connect/by_hand/hello.hpp"

#include <algorithm>

namespace iwarp::connect {
namespace {

constexpr std::size_t kPathSize = 5;
constexpr std::size_t kHelloSize = 45 + kPathSize;
constexpr std::size_t kAcceptanceSize = 4 + kPathSize;
constexpr std::uint32_t kNoPsn = UINT32_MAX;

void store_path(MutableBytes out, const core::PathAttributes& path) {
  store_be<std::uint32_t>(out, 0, path.receive_psn ? *path.receive_psn & 0xFFFFFF : kNoPsn);
  store_be<std::uint8_t>(out, 4, path.mtu ? static_cast<std::uint8_t>(*path.mtu) : 0);
}

core::PathAttributes load_path(Bytes in) {
  core::PathAttributes path;
  if (const auto psn = load_be<std::uint32_t>(in, 0); psn != kNoPsn) path.receive_psn = psn;
  if (const auto mtu = load_be<std::uint8_t>(in, 4); mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096)
    path.mtu = static_cast<ibv_mtu>(mtu);
  return path;
}

}  // namespace

std::vector<std::byte> Hello::emit() const {
  std::vector<std::byte> out(kHelloSize);
  store_be<std::uint8_t>(out, 0, static_cast<std::uint8_t>(purpose));
  store_be<std::uint8_t>(out, 1, type == IBV_QPT_UC ? 1 : 0);
  store_be<std::uint8_t>(out, 2, caller.listener.family == Address::Family::ipv6 ? 1 : 0);
  std::ranges::copy(std::as_bytes(std::span{caller.listener.ip}), out.begin() + 3);
  store_be<std::uint16_t>(out, 19, caller.listener.port);
  store_be<std::uint64_t>(out, 21, caller.secret);
  store_be<std::uint32_t>(out, 29, caller_queue_pair);
  store_be<std::uint64_t>(out, 33, callee_proof);
  store_be<std::uint32_t>(out, 41, callee_queue_pair);
  store_path(std::span{out}.last(kPathSize), path);
  return out;
}

std::optional<Hello> Hello::parse(Bytes in) {
  if (in.size() != kHelloSize) return std::nullopt;
  const auto purpose = static_cast<Purpose>(load_be<std::uint8_t>(in, 0));
  if (purpose > Purpose::datagrams) return std::nullopt;
  Address listener{
      .family = load_be<std::uint8_t>(in, 2) != 0 ? Address::Family::ipv6 : Address::Family::ipv4,
      .port = load_be<std::uint16_t>(in, 19)};
  std::memcpy(listener.ip.data(), &in[3], listener.ip.size());
  return Hello{.purpose = purpose,
               .caller = {listener, load_be<std::uint64_t>(in, 21)},
               .caller_queue_pair = load_be<std::uint32_t>(in, 29),
               .callee_proof = load_be<std::uint64_t>(in, 33),
               .callee_queue_pair = load_be<std::uint32_t>(in, 41),
               .type = load_be<std::uint8_t>(in, 1) != 0 ? IBV_QPT_UC : IBV_QPT_RC,
               .path = load_path(in.last(kPathSize))};
}

std::vector<std::byte> Acceptance::emit() const {
  std::vector<std::byte> out(kAcceptanceSize);
  store_be<std::uint32_t>(out, 0, proof);
  store_path(std::span{out}.last(kPathSize), path);
  return out;
}

std::optional<Acceptance> Acceptance::parse(Bytes in) {
  if (in.size() != kAcceptanceSize) return std::nullopt;
  return Acceptance{load_be<std::uint32_t>(in, 0), load_path(in.last(kPathSize))};
}

}  // namespace iwarp::connect
