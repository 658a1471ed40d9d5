#include "tools/explain/captures/infiniband/mad.hpp"

#include <algorithm>

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::size_t kMadHeaderSize = 24;
constexpr std::uint8_t kCmClass = 0x07;
constexpr std::uint16_t kReqAttribute = 0x10;
constexpr std::size_t kIpHeaderSize = 36;
// The service IDs of rdma_cm end in a port space, which is 0x01nn, and a port.
constexpr std::uint64_t kIpServicePrefix = 0x01;

std::optional<std::uint32_t> field24(Bytes data, std::size_t offset) {
  if (data.size() < offset + 3) return std::nullopt;
  return load_be24(data, offset);
}

std::optional<int> bits(Bytes data, std::size_t offset, int shift, int mask) {
  if (data.size() <= offset) return std::nullopt;
  return load_be<std::uint8_t>(data, offset) >> shift & mask;
}

// The length is not on the wire. Text ends at its last letter, and all else on a whole word.
Bytes unpadded(Bytes data, std::size_t offset) {
  data = data.subspan(std::min(offset, data.size()));
  std::size_t size = data.size();
  while (size > 0 && data[size - 1] == std::byte{0}) --size;
  const bool is_text = std::ranges::all_of(data.first(size), [](std::byte letter) {
    return letter >= std::byte{' '} && letter <= std::byte{'~'};
  });
  return data.first(is_text ? size : std::min((size + 3) / 4 * 4, data.size()));
}

// False if the header is not of the IP CM service.
bool read_addresses(Mad& mad, Bytes header, std::uint16_t port) {
  const int version = load_be<std::uint8_t>(header, 1) >> 4;
  if (version != 4 && version != 6) return false;
  const auto address_at = [&](std::size_t offset, std::uint16_t its_port) {
    if (version == 6) return Host::of_gid(header, offset).with_port(its_port);
    Address address{.family = Address::Family::ipv4, .port = its_port};
    std::memcpy(address.ip.data(), header.data() + offset + 12, 4);
    return address;
  };
  mad.source = address_at(4, load_be<std::uint16_t>(header, 2));
  mad.destination = address_at(20, port);
  return true;
}

void read_req(Mad& mad, Bytes data, const Host& destination) {
  mad.remote_id = 0;
  mad.local_qp = field24(data, 32);
  mad.psn = field24(data, 44);
  mad.retry_cnt = bits(data, 47, 0, 7);
  mad.rnr_retry = bits(data, 50, 0, 7);
  if (const auto type = bits(data, 43, 1, 3)) {
    mad.service = std::array{Service::rc, Service::uc, Service::rc, Service::xrc}.at(*type);
  }
  if (const auto mtu = bits(data, 50, 4, 0xF); mtu >= 1 && mtu <= 5) mad.path_mtu = 128U << *mtu;

  std::size_t private_data = 140;
  if (data.size() >= 16 && load_be<std::uint64_t>(data, 8) >> 24 == kIpServicePrefix) {
    const auto port = load_be<std::uint16_t>(data, 14);
    if (!destination.lid) mad.destination = destination.with_port(port);
    if (data.size() < private_data + kIpHeaderSize ||
        read_addresses(mad, data.subspan(private_data), port)) {
      private_data += kIpHeaderSize;
    }
  }
  mad.private_data = unpadded(data, private_data);
}

}  // namespace

std::optional<Mad> parse_mad(const Packet& packet) {
  const Bytes bytes = packet.payload;
  if (bytes.size() < kMadHeaderSize + 8 || load_be<std::uint8_t>(bytes, 1) != kCmClass) {
    return std::nullopt;
  }
  const int index = load_be<std::uint16_t>(bytes, 16) - kReqAttribute;
  if (index < 0 || index > static_cast<int>(CmMessage::drep)) return std::nullopt;

  const Bytes data = bytes.subspan(kMadHeaderSize);
  Mad mad{static_cast<CmMessage>(index), load_be<std::uint32_t>(data, 0),
          load_be<std::uint32_t>(data, 4)};
  switch (mad.message) {
    case CmMessage::req: read_req(mad, data, packet.destination); break;
    case CmMessage::rep:
      mad.local_qp = field24(data, 12);
      mad.psn = field24(data, 20);
      mad.rnr_retry = bits(data, 27, 5, 7);
      mad.private_data = unpadded(data, 36);
      break;
    case CmMessage::rej:
      if (data.size() >= 12) mad.reject_reason = load_be<std::uint16_t>(data, 10);
      mad.private_data = unpadded(data, 84);
      break;
    case CmMessage::dreq: mad.remote_qp = field24(data, 8); break;
    default: break;
  }
  return mad;
}

}  // namespace iwarp::tools::captures::ib
