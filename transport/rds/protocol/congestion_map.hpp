// Which of a node's ports take no more messages. Its bytes are the wire format.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cm/bytes.hpp"
#include "cm/copy_bytes.hpp"

namespace iwarp::rds {

class CongestionMap {
 public:
  static constexpr std::size_t kSize = 8192;

  bool has(std::uint16_t port) const { return (bytes_[port / 8] & bit(port)) != std::byte{0}; }
  bool is_empty() const {
    return std::ranges::all_of(bytes_, [](std::byte byte) { return byte == std::byte{0}; });
  }
  Bytes bytes() const { return bytes_; }

  void toggle(std::uint16_t port) { bytes_[port / 8] ^= bit(port); }
  void assign(Bytes bytes) { copy_bytes(bytes.first<kSize>(), bytes_); }

 private:
  static std::byte bit(std::uint16_t port) { return std::byte{1} << (port % 8); }

  std::array<std::byte, kSize> bytes_{};
};

}  // namespace iwarp::rds
