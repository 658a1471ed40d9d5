#include "tools/explain/captures/infiniband/headers.hpp"

#include <algorithm>

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::size_t kLrhSize = 8;
constexpr std::size_t kGrhSize = 40;
constexpr std::size_t kBthSize = 12;
constexpr std::size_t kDethSize = 8;
constexpr std::size_t kXrcEthSize = 4;
constexpr std::size_t kRethSize = 16;
constexpr std::size_t kAethSize = 4;
constexpr std::size_t kIcrcSize = 4;
constexpr std::uint8_t kNextIsBth = 0x1B;
constexpr std::uint64_t kMappedIpv4 = 0xFFFF'0000'0000;

// What the low five bits of an opcode say.
struct Layout {
  enum Place : std::uint8_t { middle, first, last, only };

  Packet::Kind kind = Packet::Kind::unknown;
  Operation operation{};
  Place place{};
  std::uint8_t headers = 0;  // the size of those behind the base transport header
};

constexpr std::array<Layout, 32> kLayouts = [] {
  using enum Packet::Kind;
  using enum Layout::Place;
  return std::array<Layout, 32>{{{request, Operation::send, first},
                                 {request, Operation::send, middle},
                                 {request, Operation::send, last},
                                 {request, Operation::send, last, 4},
                                 {request, Operation::send, only},
                                 {request, Operation::send, only, 4},
                                 {request, Operation::write, first, 16},
                                 {request, Operation::write, middle},
                                 {request, Operation::write, last},
                                 {request, Operation::write, last, 4},
                                 {request, Operation::write, only, 16},
                                 {request, Operation::write, only, 20},
                                 {request, Operation::read, only, 16},
                                 {read_response, Operation::read, first, 4},
                                 {read_response, Operation::read, middle},
                                 {read_response, Operation::read, last, 4},
                                 {read_response, Operation::read, only, 4},
                                 {acknowledgement, Operation::send, only, 4},
                                 {acknowledgement, Operation::atomic, only, 12},
                                 {request, Operation::atomic, only, 28},
                                 {request, Operation::atomic, only, 28},
                                 {},
                                 {request, Operation::send, last, 4},  // with invalidate
                                 {request, Operation::send, only, 4},
                                 {},
                                 {},
                                 {},
                                 {},
                                 {request, Operation::flush, only, 20},
                                 {request, Operation::write, only, 16}}};  // an atomic Write
}();

std::optional<Service> service_of(std::uint8_t opcode) {
  const int operation = opcode & 0x1F;
  switch (opcode >> 5) {
    case 0: return Service::rc;
    case 1: return operation <= 11 ? std::optional{Service::uc} : std::nullopt;
    case 3: return operation == 4 || operation == 5 ? std::optional{Service::ud} : std::nullopt;
    case 5: return Service::xrc;
    default: return std::nullopt;
  }
}

Bytes rest_of(Bytes bytes, std::size_t offset) {
  return bytes.subspan(std::min(offset, bytes.size()));
}

// The RETH and the AtomicETH both begin with the address and the key.
void read_target(Packet& packet, Bytes header) {
  WorkRequest& request = packet.request;
  if (!packet.begins_message || header.size() < kRethSize || request.operation == Operation::send ||
      request.operation == Operation::flush) {
    return;
  }
  request.address = load_be<std::uint64_t>(header, 0);
  request.rkey = load_be<std::uint32_t>(header, 8);
  if (request.operation != Operation::atomic) request.length = load_be<std::uint32_t>(header, 12);
}

void read_aeth(Packet& packet, Bytes header) {
  if (header.empty()) {
    packet.syndrome = Packet::Syndrome::cut_off;
    return;
  }
  const auto syndrome = load_be<std::uint8_t>(header, 0);
  const int type = syndrome >> 5 & 3;
  if (type == 1) packet.syndrome = Packet::Syndrome::rnr_nak;
  if (type == 3) packet.syndrome = Packet::Syndrome::nak;
  packet.code = syndrome & 0x1F;
  if (header.size() >= kAethSize) packet.msn = load_be24(header, 1);
}

}  // namespace

Host Host::of(const Address& address) {
  const Bytes ip = std::as_bytes(std::span{address.ip});
  if (address.family == Address::Family::ipv6) return of_gid(ip, 0);
  return {{0, kMappedIpv4 | load_be<std::uint32_t>(ip, 0)}};
}

Host Host::of_gid(Bytes bytes, std::size_t offset) {
  return {{load_be<std::uint64_t>(bytes, offset), load_be<std::uint64_t>(bytes, offset + 8)}};
}

Address Host::with_port(std::uint16_t port) const {
  Address address{.family = Address::Family::ipv6, .port = port};
  const MutableBytes ip = std::as_writable_bytes(std::span{address.ip});
  if (gid[0] == 0 && gid[1] >> 32 == kMappedIpv4 >> 32) {
    address.family = Address::Family::ipv4;
    store_be<std::uint32_t>(ip, 0, static_cast<std::uint32_t>(gid[1]));
  } else {
    store_be<std::uint64_t>(ip, 0, gid[0]);
    store_be<std::uint64_t>(ip, 8, gid[1]);
  }
  return address;
}

std::string Host::text() const {
  if (lid) return "LID " + std::to_string(*lid);
  std::string text = with_port(0).to_string();
  text.erase(text.rfind(':'));
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  return text;
}

std::optional<Packet> parse_transport(const Route& route, Bytes bytes, std::size_t size) {
  if (bytes.size() < kBthSize || size < kBthSize + kIcrcSize) return std::nullopt;
  const auto flags = load_be<std::uint8_t>(bytes, 1);
  if ((flags & 0x0F) != 0) return std::nullopt;  // the version

  Packet packet{route};
  packet.opcode = load_be<std::uint8_t>(bytes, 0);
  packet.is_marked |= (load_be<std::uint8_t>(bytes, 4) & 0x80) != 0;  // FECN
  packet.qp = load_be24(bytes, 5);
  packet.psn = load_be24(bytes, 9);
  if (packet.opcode == 0x80 || packet.opcode == 0x81) packet.kind = Packet::Kind::cnp;
  const std::optional<Service> service = service_of(packet.opcode);
  if (!service) return packet;

  const Layout& layout = kLayouts.at(packet.opcode & 0x1F);
  packet.kind = layout.kind;
  packet.service = *service;
  packet.request.operation = layout.operation;
  packet.begins_message = layout.place == Layout::first || layout.place == Layout::only;
  packet.ends_message = layout.place == Layout::last || layout.place == Layout::only;

  std::size_t offset = kBthSize;
  if (service == Service::ud) {
    offset += kDethSize;
    if (bytes.size() >= offset) packet.source_qp = load_be24(bytes, offset - 3);
  }
  if (packet.kind == Packet::Kind::request) {
    if (service == Service::xrc) offset += kXrcEthSize;
    read_target(packet, rest_of(bytes, offset));
  } else if (packet.kind == Packet::Kind::acknowledgement) {
    read_aeth(packet, rest_of(bytes, offset));
  }
  offset += layout.headers;
  const std::size_t overhead = offset + (flags >> 4 & 3) + kIcrcSize;
  packet.size = static_cast<std::uint32_t>(size - std::min(size, overhead));
  packet.payload = rest_of(bytes, offset);
  packet.payload = packet.payload.first(std::min<std::size_t>(packet.size, packet.payload.size()));
  return packet;
}

std::optional<Packet> parse_roce_v1(Timestamp time, Bytes bytes) {
  if (bytes.size() < kGrhSize || load_be<std::uint8_t>(bytes, 6) != kNextIsBth) return std::nullopt;
  return parse_transport({time, Transport::roce, Host::of_gid(bytes, 8), Host::of_gid(bytes, 24)},
                         bytes.subspan(kGrhSize), load_be<std::uint16_t>(bytes, 4));
}

std::optional<Packet> parse_native(Timestamp time, Bytes bytes) {
  if (bytes.size() < kLrhSize) return std::nullopt;
  const int next_header = load_be<std::uint8_t>(bytes, 1) & 3;
  const std::size_t offset = next_header == 3 ? kLrhSize + kGrhSize : kLrhSize;
  const std::size_t size = std::size_t{4} * (load_be<std::uint16_t>(bytes, 4) & 0x7FF);
  // 0 and 1 are raw packets.
  if (next_header < 2 || size < offset) return std::nullopt;
  return parse_transport(
      {time, Transport::infiniband, Host{.lid = load_be<std::uint16_t>(bytes, 6)},
       Host{.lid = load_be<std::uint16_t>(bytes, 2)}},
      rest_of(bytes, offset), size - offset);
}

}  // namespace iwarp::tools::captures::ib
