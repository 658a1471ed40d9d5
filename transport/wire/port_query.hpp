// Asks which TCP port stands for one of RoCE's rdma_cm ports, or answers. Both have one size, so
// that an answer amplifies nothing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cm/bytes.hpp"

namespace iwarp::wire {

struct PortQuery {
  bool is_answer = false;
  std::uint8_t space = 0;
  std::uint16_t port = 0;   // in an answer; 0 if nothing listens
  std::uint64_t nonce = 0;  // comes back

  static constexpr std::size_t kSize = 20;
  static constexpr std::uint64_t kMagic = 0x6977'6172'7050'4D31;  // "iwarpPM1"

  std::array<std::byte, kSize> emit() const {
    std::array<std::byte, kSize> out{};
    store_be<std::uint64_t>(out, 0, kMagic);
    store_be<std::uint8_t>(out, 8, is_answer ? 1 : 0);
    store_be<std::uint8_t>(out, 9, space);
    store_be<std::uint16_t>(out, 10, port);
    store_be<std::uint64_t>(out, 12, nonce);
    return out;
  }

  static std::optional<PortQuery> parse(Bytes in) {
    if (in.size() != kSize || load_be<std::uint64_t>(in, 0) != kMagic) return std::nullopt;
    return PortQuery{load_be<std::uint8_t>(in, 8) != 0, load_be<std::uint8_t>(in, 9),
                     load_be<std::uint16_t>(in, 10), load_be<std::uint64_t>(in, 12)};
  }

  bool operator==(const PortQuery&) const = default;
};

}  // namespace iwarp::wire
