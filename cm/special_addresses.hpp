// Wildcard, loopback and mapped addresses.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "iwarp/address.hpp"

namespace iwarp {

inline bool is_wildcard(const Address& address) { return address.ip == decltype(address.ip){}; }

// The loopback address of the same family, with the same port.
inline Address loopback_like(Address address) {
  address.ip = {};
  if (address.family == Address::Family::ipv4) {
    address.ip[0] = 127;
    address.ip[3] = 1;
  } else {
    address.ip.back() = 1;
  }
  return address;
}

inline bool is_loopback(const Address& address) {
  return address.family == Address::Family::ipv4 ? address.ip[0] == 127
                                                 : address.ip == loopback_like(address).ip;
}

// An IPv6 listener sees its IPv4 peers as ::ffff:a.b.c.d.
inline Address unmapped(const Address& address) {
  constexpr std::array<std::uint8_t, 12> kPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (address.family != Address::Family::ipv6 ||
      !std::equal(kPrefix.begin(), kPrefix.end(), address.ip.begin())) {
    return address;
  }
  Address ipv4{.family = Address::Family::ipv4, .port = address.port};
  std::copy(address.ip.begin() + kPrefix.size(), address.ip.end(), ipv4.ip.begin());
  return ipv4;
}

}  // namespace iwarp
