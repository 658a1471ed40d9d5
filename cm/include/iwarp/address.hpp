#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "iwarp/export.hpp"

namespace iwarp {

/// An IPv4 or IPv6 address with a TCP port.
struct IWARP_API Address {
  enum class Family : std::uint8_t { unspecified, ipv4, ipv6 };

  Family family = Family::unspecified;
  std::array<std::uint8_t, 16> ip{};  ///< Network order. IPv4 uses the first four bytes.
  std::uint16_t port = 0;             ///< Host order.
  std::uint32_t scope = 0;            ///< The interface index of a link-local IPv6 address.

  /// Reads `192.0.2.1:7174`, `[2001:db8::1]:7174` or `[fe80::1%2]:7174`. Looks up no names.
  /// Throws std::invalid_argument.
  static Address parse(std::string_view text);

  /// The form that parse() reads.
  std::string to_string() const;

  bool operator==(const Address&) const = default;
};

}  // namespace iwarp
