#include "tools/explain/captures/packet.hpp"

#include <net/ethernet.h>
#include <netinet/icmp6.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>

#include <algorithm>
#include <bit>
#include <cerrno>

namespace iwarp::tools::captures {
namespace {

constexpr std::uint16_t kServiceVlan = 0x88A8;
constexpr std::uint16_t kLegacyServiceVlan = 0x9100;
constexpr std::uint16_t kEthernet = 0x6558;  // as GRE numbers it
constexpr std::uint16_t kMacControl = 0x8808;
constexpr std::uint16_t kRoceV1 = 0x8915;
constexpr std::uint16_t kErspan = 0x88BE;
constexpr std::uint16_t kErspan3 = 0x22EB;
constexpr std::uint16_t kNativeInfiniBand = 0xFFFF;  // which has no EtherType; this one is reserved
constexpr std::uint16_t kVxlanPort = 4789;
constexpr std::uint16_t kLinuxVxlanPort = 8472;
constexpr int kErfEthernet = 2;
constexpr int kErfInfiniBand = 21;
constexpr std::size_t kErfHeaderSize = 16;
constexpr std::size_t kUdpHeaderSize = 8;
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
  std::uint16_t id = 0;
  bool is_marked = false;  // ECN says "congestion experienced"
};

Bytes behind(Bytes bytes, std::size_t size) { return bytes.subspan(std::min(size, bytes.size())); }

// What a link layer or a tunnel carries.
struct Layer {
  std::uint16_t type = 0;  // an EtherType
  Bytes bytes;
};

Layer behind_ether_type(Bytes frame, std::size_t type_offset, std::size_t header_size) {
  if (frame.size() < header_size) return {};
  return {load_be<std::uint16_t>(frame, type_offset), frame.subspan(header_size)};
}

// As ibdump writes it.
Layer behind_erf(Bytes record) {
  constexpr std::uint8_t has_extension = 0x80;
  if (record.size() < kErfHeaderSize) return {};
  const auto type = load_be<std::uint8_t>(record, 8);
  Bytes rest = record.subspan(kErfHeaderSize);
  for (bool more = (type & has_extension) != 0; more && !rest.empty(); rest = behind(rest, 8)) {
    more = (load_be<std::uint8_t>(rest, 0) & has_extension) != 0;
  }
  if ((type & ~has_extension) == kErfInfiniBand) return {kNativeInfiniBand, rest};
  return (type & ~has_extension) == kErfEthernet ? Layer{kEthernet, behind(rest, 2)} : Layer{};
}

Layer outermost_layer(const Frame& frame) {
  switch (frame.link) {
    case Link::ethernet: return {kEthernet, frame.bytes};
    case Link::cooked_v1: return behind_ether_type(frame.bytes, 14, 16);
    case Link::cooked_v2: return behind_ether_type(frame.bytes, 0, 20);
    // Its address family differs between systems; the IP version says as much.
    case Link::loopback: return {ETHERTYPE_IP, behind(frame.bytes, 4)};
    case Link::erf: return behind_erf(frame.bytes);
    case Link::infiniband: return {kNativeInfiniBand, frame.bytes};
    case Link::raw_ip: break;
  }
  return {ETHERTYPE_IP, frame.bytes};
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
  datagram.id = load_be<std::uint16_t>(ip, 4);
  datagram.is_marked = IPTOS_ECN(load_be<std::uint8_t>(ip, 1)) == IPTOS_ECN_CE;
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
  datagram.is_marked = IPTOS_ECN(load_be<std::uint8_t>(ip, 1) >> 4) == IPTOS_ECN_CE;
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

std::optional<std::uint32_t> mtu_reported_by(const Datagram& icmp) {
  if (icmp.payload.size() < kIcmpHeaderSize) return std::nullopt;
  const auto type = load_be<std::uint8_t>(icmp.payload, 0);
  if (icmp.protocol == IPPROTO_ICMPV6 && type == ICMP6_PACKET_TOO_BIG) {
    return load_be<std::uint32_t>(icmp.payload, 4);
  }
  if (icmp.protocol == IPPROTO_ICMP && type == ICMP_DEST_UNREACH &&
      load_be<std::uint8_t>(icmp.payload, 1) == ICMP_FRAG_NEEDED) {
    return load_be<std::uint16_t>(icmp.payload, 6);
  }
  return std::nullopt;
}

Decoded decode_icmp(Timestamp time, const Datagram& icmp) {
  const int error = unreachable_error(icmp);
  const std::optional<std::uint32_t> mtu = mtu_reported_by(icmp);
  if (error == 0 && !mtu) return {};
  std::optional<Datagram> quote = parse_ip(icmp.payload.subspan(kIcmpHeaderSize), 0);
  if (!quote || quote->payload.size() < 4) return {};
  quote->source.port = load_be<std::uint16_t>(quote->payload, 0);
  quote->destination.port = load_be<std::uint16_t>(quote->payload, 2);
  if (quote->protocol == IPPROTO_UDP && quote->destination.port == ib::kRoceV2Port) {
    return ib::Undelivered{ib::Host::of(quote->source), ib::Host::of(quote->destination), mtu};
  }
  if (quote->protocol != IPPROTO_TCP || error == 0) return {};
  return Unreachable{time, quote->source, quote->destination, error};
}

Decoded decode_tcp(Timestamp time, Datagram& datagram) {
  const std::optional<cm::TcpSegment> segment = cm::TcpSegment::parse(datagram.payload);
  if (!segment || segment->header_size > datagram.size) return {};
  datagram.source.port = segment->source_port;
  datagram.destination.port = segment->destination_port;
  return Packet{time, datagram.source, datagram.destination, *segment,
                datagram.size - segment->header_size - segment->payload.size()};
}

template <typename Found>
Decoded if_found(const std::optional<Found>& found) {
  return found ? Decoded{*found} : Decoded{};
}

// 0 for any other protocol.
std::uint16_t udp_port_of(const Datagram& datagram) {
  const bool is_udp = datagram.protocol == IPPROTO_UDP && datagram.payload.size() >= kUdpHeaderSize;
  return is_udp ? load_be<std::uint16_t>(datagram.payload, 2) : 0;
}

// UDP's own length holds even where a mirror port has shortened the packet.
Decoded decode_roce_v2(Timestamp time, const Datagram& udp) {
  const std::size_t size = load_be<std::uint16_t>(udp.payload, 4);
  return if_found(ib::parse_transport(
      {time, Transport::roce, ib::Host::of(udp.source), ib::Host::of(udp.destination),
       load_be<std::uint16_t>(udp.payload, 0), udp.id, udp.is_marked},
      udp.payload.subspan(kUdpHeaderSize), size - std::min(size, kUdpHeaderSize)));
}

Layer behind_gre(Bytes gre) {
  if (gre.size() < 4) return {};
  const auto flags = load_be<std::uint8_t>(gre, 0);
  const auto type = load_be<std::uint16_t>(gre, 2);
  // A checksum, a key and a sequence number may follow.
  const Bytes rest = behind(gre, std::size_t{4} * (1 + std::popcount(flags & 0xB0U)));
  // ERSPAN's type I has no sequence number, and no header of its own.
  if (type == kErspan) return {kEthernet, behind(rest, (flags & 0x10) != 0 ? 8 : 0)};
  if (type != kErspan3) return {type, rest};
  if (rest.size() < 12) return {};
  const auto last_word = load_be<std::uint16_t>(rest, 10);
  const bool is_ip = (last_word >> 10 & 0x1F) == 2;
  return {is_ip ? std::uint16_t{ETHERTYPE_IP} : kEthernet,
          behind(rest, (last_word & 1) != 0 ? 20 : 12)};
}

// Nothing if it is no tunnel.
std::optional<Layer> tunnelled_in(const Datagram& datagram) {
  const std::uint16_t port = udp_port_of(datagram);
  if (port == kVxlanPort || port == kLinuxVxlanPort) {
    return Layer{kEthernet, behind(datagram.payload, kUdpHeaderSize + 8)};
  }
  if (datagram.protocol == IPPROTO_GRE) return behind_gre(datagram.payload);
  return std::nullopt;
}

Decoded decode_datagram(Timestamp time, Datagram& datagram) {
  if (datagram.protocol == IPPROTO_TCP) return decode_tcp(time, datagram);
  if (udp_port_of(datagram) == ib::kRoceV2Port) return decode_roce_v2(time, datagram);
  return decode_icmp(time, datagram);
}

}  // namespace

// Each turn takes a header off, or ends it.
Decoded decode(const Frame& frame) {
  Layer layer = outermost_layer(frame);
  std::size_t cut_off = frame.cut_off;
  while (true) {
    switch (layer.type) {
      case kEthernet: layer = behind_ether_type(layer.bytes, 12, 14); break;
      case ETHERTYPE_VLAN:
      case kServiceVlan:
      case kLegacyServiceVlan: layer = behind_ether_type(layer.bytes, 2, kVlanTagSize); break;
      case ETHERTYPE_IP:
      case ETHERTYPE_IPV6: {
        std::optional<Datagram> datagram = parse_ip(layer.bytes, cut_off);
        if (!datagram) return {};
        const std::optional<Layer> inner = tunnelled_in(*datagram);
        if (!inner) return decode_datagram(frame.time, *datagram);
        layer = *inner;
        cut_off = datagram->size - datagram->payload.size();
        break;
      }
      case kRoceV1: return if_found(ib::parse_roce_v1(frame.time, layer.bytes));
      case kNativeInfiniBand: return if_found(ib::parse_native(frame.time, layer.bytes));
      case kMacControl: return if_found(ib::Pause::parse(layer.bytes));
      default: return {};
    }
  }
}

}  // namespace iwarp::tools::captures
