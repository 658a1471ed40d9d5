// A UD message as it travels between two of our ends, and the GRH that its receiver is shown.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cm/bytes.hpp"

namespace iwarp::wire {

using Gid = std::array<std::uint8_t, 16>;

// ::ffff:a.b.c.d
bool is_ipv4(const Gid& gid);
bool is_multicast(const Gid& gid);

inline constexpr std::size_t kMaxDatagram = 4096;
inline constexpr std::uint32_t kMulticastQueuePair = 0xFFFFFF;

// As adapters report it, in the place of the service level.
enum class PacketType : std::uint8_t { roce_v1, roce_v2_ipv6, roce_v2_ipv4 };

struct GlobalRoute {
  Gid source{};
  Gid destination{};
  std::uint32_t flow_label = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t hop_limit = 0;
  bool is_roce_v2 = false;

  PacketType packet_type() const;

  // RoCE v2 over IPv4 shows its IP header in the last 20 bytes (IBTA annex A17.4.5.2).
  using Grh = std::array<std::byte, 40>;
  Grh to_grh(std::size_t payload_size) const;
  static std::optional<GlobalRoute> from_grh(const Grh& grh);

  bool operator==(const GlobalRoute&) const = default;
};

struct DatagramHeader {
  GlobalRoute route;
  std::uint32_t destination = 0;  // queue pairs
  std::uint32_t source = 0;
  std::uint32_t qkey = 0;
  std::optional<std::uint32_t> immediate;
  bool solicited = false;

  static constexpr std::size_t kSize = 56;
  std::array<std::byte, kSize> emit() const;

  bool operator==(const DatagramHeader&) const = default;
};

struct Datagram {
  DatagramHeader header;
  Bytes payload;

  static std::optional<Datagram> parse(Bytes bytes);
};

}  // namespace iwarp::wire
