// InfiniBand's transport headers, which RoCE shares. The ICRC is not looked at.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>

#include "cm/bytes.hpp"
#include "iwarp/address.hpp"
#include "tools/explain/evidence/queue_pair.hpp"

namespace iwarp::tools::captures::ib {

inline constexpr std::uint16_t kRoceV2Port = 4791;
inline constexpr std::uint32_t kManagementQp = 1;

constexpr std::uint64_t hash_with(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

inline std::uint32_t load_be24(Bytes bytes, std::size_t offset) {
  return std::uint32_t{load_be<std::uint16_t>(bytes, offset)} << 8 |
         load_be<std::uint8_t>(bytes, offset + 2);
}

// A GID on RoCE, where an IPv4 address is a mapped one, and a LID on InfiniBand.
struct Host {
  std::array<std::uint64_t, 2> gid{};
  std::optional<std::uint16_t> lid;

  static Host of(const Address& address);
  static Host of_gid(Bytes bytes, std::size_t offset);
  Address with_port(std::uint16_t port) const;
  std::string text() const;
  std::uint64_t hash() const { return hash_with(hash_with(gid[0], lid.value_or(0)), gid[1]); }

  auto operator<=>(const Host&) const = default;
};

// What the layers under the transport say.
struct Route {
  Timestamp time{};
  Transport transport = Transport::roce;
  Host source;
  Host destination;
  std::uint16_t udp_port = 0;  // the source port of RoCEv2, which a queue pair keeps
  std::uint16_t ip_id = 0;
  bool is_marked = false;  // by a congested switch
};

struct Packet : Route {
  enum class Kind : std::uint8_t { request, read_response, acknowledgement, cnp, unknown };
  enum class Syndrome : std::uint8_t { ack, rnr_nak, nak, cut_off };

  Kind kind = Kind::unknown;
  std::uint8_t opcode = 0;
  Service service = Service::rc;
  std::uint32_t qp = 0;         // the destination
  std::uint32_t source_qp = 0;  // of a datagram
  std::uint32_t psn = 0;
  bool begins_message = false;
  bool ends_message = false;
  WorkRequest request;

  Syndrome syndrome = Syndrome::ack;
  std::uint8_t code = 0;  // of a NAK, or the timer of an RNR NAK
  std::optional<std::uint32_t> msn;

  std::uint32_t size = 0;  // of the payload on the wire
  Bytes payload;           // as far as it was captured

  bool is_response() const { return kind == Kind::read_response || kind == Kind::acknowledgement; }
};

// `bytes` begin with the base transport header, and were `size` on the wire with the ICRC.
std::optional<Packet> parse_transport(const Route& route, Bytes bytes, std::size_t size);
// From the global route header on.
std::optional<Packet> parse_roce_v1(Timestamp time, Bytes bytes);
// From the local route header on.
std::optional<Packet> parse_native(Timestamp time, Bytes bytes);

}  // namespace iwarp::tools::captures::ib
