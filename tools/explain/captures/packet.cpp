#include "tools/explain/captures/packet.hpp"

#include <net/ethernet.h>
#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>

#include <algorithm>
#include <cerrno>

namespace iwarp::tools::captures {
namespace {

constexpr std::uint16_t kServiceVlan = 0x88A8;
constexpr std::uint16_t kLegacyServiceVlan = 0x9100;
constexpr std::size_t kVlanTagSize = 4;
constexpr std::size_t kIpv4HeaderSize = 20;
constexpr std::size_t kIpv6HeaderSize = 40;
constexpr std::size_t kSmallestExtension = 8;
constexpr std::size_t kIcmpHeaderSize = 8;

struct Datagram {
  Address source;
  Address destination;
  std::uint8_t protocol = 0;
  Bytes payload;
  std::size_t size = 0;  // of the payload on the wire
};

Bytes behind(Bytes bytes, std::size_t size) { return bytes.subspan(std::min(size, bytes.size())); }

Bytes behind_ether_type(Bytes frame, std::size_t type_offset, std::size_t header_size) {
  if (frame.size() < header_size) return {};
  auto type = load_be<std::uint16_t>(frame, type_offset);
  Bytes rest = frame.subspan(header_size);
  while ((type == ETHERTYPE_VLAN || type == kServiceVlan || type == kLegacyServiceVlan) &&
         rest.size() >= kVlanTagSize) {
    type = load_be<std::uint16_t>(rest, 2);
    rest = rest.subspan(kVlanTagSize);
  }
  return type == ETHERTYPE_IP || type == ETHERTYPE_IPV6 ? rest : Bytes{};
}

Bytes network_layer(const Frame& frame) {
  switch (frame.link) {
    case Link::ethernet: return behind_ether_type(frame.bytes, 12, 14);
    case Link::cooked_v1: return behind_ether_type(frame.bytes, 14, 16);
    case Link::cooked_v2: return behind_ether_type(frame.bytes, 0, 20);
    // Its address family differs between systems; the IP version says as much.
    case Link::loopback: return behind(frame.bytes, 4);
    case Link::raw_ip: break;
  }
  return frame.bytes;
}

template <std::size_t Size>
Address address_at(Bytes header, std::size_t offset) {
  Address address{.family = Size == 4 ? Address::Family::ipv4 : Address::Family::ipv6};
  std::memcpy(address.ip.data(), header.data() + offset, Size);
  return address;
}

// Drops the link's padding. An announced size of 0 is left for segmentation offload to fill in.
void set_payload(Datagram& datagram, Bytes ip, std::size_t cut_off, std::size_t header_size,
                 std::size_t announced_size) {
  const std::size_t on_wire = ip.size() + cut_off;
  const std::size_t size = announced_size == 0 ? on_wire : std::min(announced_size, on_wire);
  datagram.payload = behind(ip.first(std::min(size, ip.size())), header_size);
  datagram.size = size - std::min(size, header_size);
}

// Fragments are not put together: all but the first become a hole.
std::optional<Datagram> parse_ipv4(Bytes ip, std::size_t cut_off) {
  const std::size_t header_size = std::size_t{4} * (load_be<std::uint8_t>(ip, 0) & 0xF);
  if (header_size < kIpv4HeaderSize || (load_be<std::uint16_t>(ip, 6) & IP_OFFMASK) != 0) {
    return std::nullopt;
  }
  Datagram datagram{address_at<4>(ip, 12), address_at<4>(ip, 16), load_be<std::uint8_t>(ip, 9)};
  set_payload(datagram, ip, cut_off, header_size, load_be<std::uint16_t>(ip, 2));
  return datagram;
}

// 0 for a header that cannot be stepped over.
std::size_t extension_size(std::uint8_t protocol, Bytes header) {
  if (header.size() < kSmallestExtension) return 0;
  const std::size_t length = load_be<std::uint8_t>(header, 1);
  switch (protocol) {
    case IPPROTO_HOPOPTS:
    case IPPROTO_ROUTING:
    case IPPROTO_DSTOPTS: return (length + 1) * 8;
    case IPPROTO_AH: return (length + 2) * 4;
    case IPPROTO_FRAGMENT:
      return load_be<std::uint16_t>(header, 2) >> 3 == 0 ? kSmallestExtension : 0;
    default: return 0;
  }
}

Datagram parse_ipv6(Bytes ip, std::size_t cut_off) {
  Datagram datagram{address_at<16>(ip, 8), address_at<16>(ip, 24), load_be<std::uint8_t>(ip, 6)};
  std::size_t header_size = kIpv6HeaderSize;
  while (const std::size_t size = extension_size(datagram.protocol, behind(ip, header_size))) {
    datagram.protocol = load_be<std::uint8_t>(ip, header_size);
    header_size += size;
  }
  const std::size_t length = load_be<std::uint16_t>(ip, 4);
  set_payload(datagram, ip, cut_off, header_size, length == 0 ? 0 : kIpv6HeaderSize + length);
  return datagram;
}

std::optional<Datagram> parse_ip(Bytes ip, std::size_t cut_off) {
  if (ip.size() < kIpv4HeaderSize) return std::nullopt;
  const int version = load_be<std::uint8_t>(ip, 0) >> 4;
  if (version == 4) return parse_ipv4(ip, cut_off);
  if (version == 6 && ip.size() >= kIpv6HeaderSize) return parse_ipv6(ip, cut_off);
  return std::nullopt;
}

// 0 for any other message.
int unreachable_error(const Datagram& icmp) {
  if (icmp.payload.size() < kIcmpHeaderSize) return 0;
  const auto type = load_be<std::uint8_t>(icmp.payload, 0);
  const auto code = load_be<std::uint8_t>(icmp.payload, 1);
  if (icmp.protocol == IPPROTO_ICMP && type == ICMP_DEST_UNREACH && code != ICMP_FRAG_NEEDED) {
    return code == ICMP_NET_UNREACH ? ENETUNREACH : EHOSTUNREACH;
  }
  if (icmp.protocol == IPPROTO_ICMPV6 && type == ICMP6_DST_UNREACH) {
    return code == ICMP6_DST_UNREACH_NOROUTE ? ENETUNREACH : EHOSTUNREACH;
  }
  return 0;
}

Decoded decode_icmp(Timestamp time, const Datagram& icmp) {
  const int error = unreachable_error(icmp);
  if (error == 0) return {};
  std::optional<Datagram> quote = parse_ip(icmp.payload.subspan(kIcmpHeaderSize), 0);
  if (!quote || quote->protocol != IPPROTO_TCP || quote->payload.size() < 4) return {};
  quote->source.port = load_be<std::uint16_t>(quote->payload, 0);
  quote->destination.port = load_be<std::uint16_t>(quote->payload, 2);
  return Unreachable{time, quote->source, quote->destination, error};
}

}  // namespace

Decoded decode(const Frame& frame) {
  std::optional<Datagram> datagram = parse_ip(network_layer(frame), frame.cut_off);
  if (!datagram) return {};
  if (datagram->protocol != IPPROTO_TCP) return decode_icmp(frame.time, *datagram);

  const std::optional<cm::TcpSegment> segment = cm::TcpSegment::parse(datagram->payload);
  if (!segment || segment->header_size > datagram->size) return {};
  datagram->source.port = segment->source_port;
  datagram->destination.port = segment->destination_port;
  return Packet{frame.time, datagram->source, datagram->destination, *segment,
                datagram->size - segment->header_size - segment->payload.size()};
}

}  // namespace iwarp::tools::captures
