// The private data of requests, replies and rejections.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"

namespace iwarp::rds {

// Linux's layout for version 3.1. What we add lies in its reserved bytes and its padding, since
// InfiniBand has no room behind the form for IPv6.
struct Greeting {
  Address sender;
  Address receiver;               // without its port
  std::uint64_t ack = 0;          // the last sequence number received
  std::uint32_t credits = 0;      // the receives that are posted
  std::uint32_t incarnation = 0;  // changes when the sender has lost its memory of the receiver
  std::uint8_t attempt = 0;       // numbers the sender's latest request

  // Nothing if it is short, of another version, or from a sender that we could not work with.
  // Bytes behind it are ignored: some devices pad.
  static std::optional<Greeting> parse(Bytes data, Address::Family family);
  std::vector<std::byte> emit() const;

  bool operator==(const Greeting&) const = default;
};

enum class Rejection : std::uint32_t { incompatible = 1, lost_race, too_many_peers, unavailable };

const char* name_of(Rejection rejection);
std::array<std::byte, 4> emit_rejection(Rejection rejection);
std::optional<Rejection> parse_rejection(Bytes data);

}  // namespace iwarp::rds
