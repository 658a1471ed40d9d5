#include "transport/wire/datagram.hpp"

#include <algorithm>

#include "cm/internet_checksum.hpp"

namespace iwarp::wire {
namespace {

constexpr std::size_t kIpv4InGid = 12;
constexpr Gid kIpv4Prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
constexpr std::uint32_t kFlowLabelMask = 0xFFFFF;

constexpr std::size_t kIpv4HeaderSize = 20;
constexpr std::uint8_t kIpv4WithoutOptions = 0x45;
constexpr std::uint16_t kDontFragment = 0x4000;
constexpr std::uint8_t kUdp = 17;
constexpr std::uint8_t kInfinibandTransport = 0x1B;
constexpr std::size_t kUdpHeaderSize = 8;
constexpr std::size_t kTransportOverhead = 24;  // BTH, DETH and ICRC

constexpr std::uint8_t kIsRoceV2 = 1;
constexpr std::uint8_t kIsSolicited = 2;
constexpr std::uint8_t kHasImmediate = 4;

// Both take the GID's bytes from `first` on.
void store_gid(MutableBytes out, std::size_t offset, const Gid& gid, std::size_t first = 0) {
  std::memcpy(&out[offset], &gid.at(first), gid.size() - first);
}

Gid load_gid(Bytes in, std::size_t offset, std::size_t first = 0) {
  Gid gid = kIpv4Prefix;
  std::memcpy(&gid.at(first), &in[offset], gid.size() - first);
  return gid;
}

}  // namespace

bool is_ipv4(const Gid& gid) {
  return std::equal(gid.begin(), gid.begin() + kIpv4InGid, kIpv4Prefix.begin());
}

bool is_multicast(const Gid& gid) {
  return gid[0] == 0xFF || (is_ipv4(gid) && gid[kIpv4InGid] >> 4 == 0xE);
}

PacketType GlobalRoute::packet_type() const {
  if (!is_roce_v2) return PacketType::roce_v1;
  return is_ipv4(source) && is_ipv4(destination) ? PacketType::roce_v2_ipv4
                                                 : PacketType::roce_v2_ipv6;
}

GlobalRoute::Grh GlobalRoute::to_grh(std::size_t payload_size) const {
  Grh grh{};
  const std::size_t size =
      (payload_size + 3) / 4 * 4 + kTransportOverhead + (is_roce_v2 ? kUdpHeaderSize : 0);
  if (packet_type() == PacketType::roce_v2_ipv4) {
    const MutableBytes ip = std::span{grh}.last(kIpv4HeaderSize);
    store_be<std::uint8_t>(ip, 0, kIpv4WithoutOptions);
    store_be<std::uint8_t>(ip, 1, traffic_class);
    store_be<std::uint16_t>(ip, 2, static_cast<std::uint16_t>(kIpv4HeaderSize + size));
    store_be<std::uint16_t>(ip, 6, kDontFragment);
    store_be<std::uint8_t>(ip, 8, hop_limit);
    store_be<std::uint8_t>(ip, 9, kUdp);
    store_gid(ip, 12, source, kIpv4InGid);
    store_gid(ip, 16, destination, kIpv4InGid);
    store_be<std::uint16_t>(ip, 10, static_cast<std::uint16_t>(~ones_complement_sum(ip)));
    return grh;
  }
  store_be<std::uint32_t>(
      grh, 0, 6U << 28 | std::uint32_t{traffic_class} << 20 | (flow_label & kFlowLabelMask));
  store_be<std::uint16_t>(grh, 4, static_cast<std::uint16_t>(size));
  store_be<std::uint8_t>(grh, 6, is_roce_v2 ? kUdp : kInfinibandTransport);
  store_be<std::uint8_t>(grh, 7, hop_limit);
  store_gid(grh, 8, source);
  store_gid(grh, 24, destination);
  return grh;
}

std::optional<GlobalRoute> GlobalRoute::from_grh(const Grh& grh) {
  const auto first_word = load_be<std::uint32_t>(grh, 0);
  if (first_word >> 28 == 6) {
    return GlobalRoute{.source = load_gid(grh, 8),
                       .destination = load_gid(grh, 24),
                       .flow_label = first_word & kFlowLabelMask,
                       .traffic_class = static_cast<std::uint8_t>(first_word >> 20),
                       .hop_limit = load_be<std::uint8_t>(grh, 7),
                       .is_roce_v2 = load_be<std::uint8_t>(grh, 6) == kUdp};
  }
  const Bytes ip = std::span{grh}.last(kIpv4HeaderSize);
  if (load_be<std::uint8_t>(ip, 0) != kIpv4WithoutOptions) return std::nullopt;
  return GlobalRoute{.source = load_gid(ip, 12, kIpv4InGid),
                     .destination = load_gid(ip, 16, kIpv4InGid),
                     .traffic_class = load_be<std::uint8_t>(ip, 1),
                     .hop_limit = load_be<std::uint8_t>(ip, 8),
                     .is_roce_v2 = true};
}

std::array<std::byte, DatagramHeader::kSize> DatagramHeader::emit() const {
  std::array<std::byte, kSize> out{};
  store_be<std::uint8_t>(out, 0,
                         bit_if(route.is_roce_v2, kIsRoceV2) | bit_if(solicited, kIsSolicited) |
                             bit_if(immediate.has_value(), kHasImmediate));
  store_be<std::uint8_t>(out, 1, route.traffic_class);
  store_be<std::uint8_t>(out, 2, route.hop_limit);
  store_be<std::uint32_t>(out, 4, route.flow_label);
  store_gid(out, 8, route.source);
  store_gid(out, 24, route.destination);
  store_be<std::uint32_t>(out, 40, destination);
  store_be<std::uint32_t>(out, 44, source);
  store_be<std::uint32_t>(out, 48, qkey);
  store_be<std::uint32_t>(out, 52, immediate.value_or(0));
  return out;
}

std::optional<Datagram> Datagram::parse(Bytes bytes) {
  if (bytes.size() < DatagramHeader::kSize || bytes.size() > DatagramHeader::kSize + kMaxDatagram)
    return std::nullopt;
  const auto flags = load_be<std::uint8_t>(bytes, 0);
  DatagramHeader header{.route = {.source = load_gid(bytes, 8),
                                  .destination = load_gid(bytes, 24),
                                  .flow_label = load_be<std::uint32_t>(bytes, 4) & kFlowLabelMask,
                                  .traffic_class = load_be<std::uint8_t>(bytes, 1),
                                  .hop_limit = load_be<std::uint8_t>(bytes, 2),
                                  .is_roce_v2 = (flags & kIsRoceV2) != 0},
                        .destination = load_be<std::uint32_t>(bytes, 40),
                        .source = load_be<std::uint32_t>(bytes, 44),
                        .qkey = load_be<std::uint32_t>(bytes, 48),
                        .solicited = (flags & kIsSolicited) != 0};
  if ((flags & kHasImmediate) != 0) header.immediate = load_be<std::uint32_t>(bytes, 52);
  if (header.source == 0 || header.source >= kMulticastQueuePair) return std::nullopt;
  return Datagram{header, bytes.subspan(DatagramHeader::kSize)};
}

}  // namespace iwarp::wire
