#include "tests/tools/captures/roce_packets.hpp"

#include <utility>

#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

Bytes from(const Buffer& frame, std::size_t offset) { return Bytes{frame}.subspan(offset); }

Buffer with_length(Buffer bytes, std::size_t offset, std::size_t length) {
  store_be<std::uint16_t>(bytes, offset, static_cast<std::uint16_t>(length));
  return bytes;
}

// The header of IPv6, which is also InfiniBand's global one. Its addresses end in those of IPv4.
Buffer global_header(const Buffer& frame, const char* next, const char* prefix, std::size_t start) {
  const Buffer header =
      join(hex("60000000 0000"), hex(next), hex("40"), hex(prefix),
           from(frame, kIpAt + 12).first(4), hex(prefix), from(frame, kIpAt + 16).first(4));
  return with_length(header, 4, frame.size() - start);
}

Buffer with_grh(const Buffer& frame) {
  return join(global_header(frame, "1b", "Z(10) ffff", kBthAt), from(frame, kBthAt));
}

// The LIDs are the last numbers of the IP addresses.
Buffer native(const Buffer& frame, bool is_global) {
  const Buffer rest = is_global ? with_grh(frame) : copy_of(from(frame, kBthAt));
  Buffer header = with_length(hex(is_global ? "0003 Z(6)" : "0002 Z(6)"), 4, (8 + rest.size()) / 4);
  header[3] = frame[kIpAt + 19];
  header[7] = frame[kIpAt + 15];
  return join(header, rest, hex("Z(2)"));
}

Buffer in_erf(const Buffer& packet) {
  return join(
      with_length(with_length(hex("Z(8) 1504 Z(6)"), 10, 16 + packet.size()), 14, packet.size()),
      packet);
}

Buffer in_ip(const char* protocol, const Buffer& payload) {
  const Buffer header =
      join(hex("Z(12) 0800  45000000 00004000 40"), hex(protocol), hex("0000 c6336401 c6336402"));
  return join(with_length(header, kIpAt + 2, 20 + payload.size()), payload);
}

std::function<Buffer(const Buffer&)> in_gre(const char* headers) {
  return [=](const Buffer& frame) { return in_ip("2f", join(hex(headers), frame)); };
}

std::function<Buffer(const Buffer&)> on_link(const char* header) {
  return [=](const Buffer& frame) { return join(hex(header), from(frame, kIpAt)); };
}

}  // namespace

std::filesystem::path rxe_file(const std::string& name) {
  return source_directory() / "tests/tools/captures/rxe" / name;
}

std::filesystem::path rxe_pair(const std::string& name) {
  return source_directory() / "tests/tools/captures/rxe-pairs" / name;
}

Capture rxe_capture(const std::string& name) { return Capture::read(rxe_file(name)); }

Capture only(Capture capture, const std::function<bool(const Packet&)>& is_kept) {
  std::erase_if(capture.packets, std::not_fn(is_kept));
  return capture;
}

Capture only_roce(const Capture& capture) {
  return only(capture, [](const Packet& packet) {
    return load_be<std::uint16_t>(packet.bytes, 12) == 0x0800 &&
           load_be<std::uint16_t>(packet.bytes, kUdpAt + 2) == 4791;
  });
}

Capture only_from(const Capture& capture, std::uint8_t host) {
  return only(capture, [=](const Packet& packet) {
    return load_be<std::uint8_t>(packet.bytes, kIpAt + 15) == host;
  });
}

Capture delayed(Capture capture, std::chrono::microseconds delay) {
  for (Packet& packet : capture.packets) packet.time += delay;
  return capture;
}

Capture interleaved(const Capture& one, const Capture& other) {
  Capture both{one.link_type};
  std::ranges::merge(one.packets, other.packets, std::back_inserter(both.packets), {},
                     &Packet::time, &Packet::time);
  return both;
}

Capture Wrapping::operator()(const Capture& capture) const {
  Capture wrapped = only_roce(capture);
  wrapped.link_type = link_type;
  for (Packet& packet : wrapped.packets) {
    packet.bytes.resize(packet.bytes.size() + std::exchange(packet.cut_off, 0));
    packet.bytes = wrap(packet.bytes);
  }
  return wrapped;
}

const std::vector<Wrapping>& wrappings() {
  static const std::vector<Wrapping> kAll{
      {"vlans", 1, on_link("Z(12) 88a8 0005 8100 6006 0800")},
      {"cooked_v1", 113, on_link("0000 0001 0006 Z(8) 0800")},
      {"cooked_v2", 276, on_link("0800 Z(6) 0001 00 06 Z(8)")},
      {"ipv6", 1,
       [](const Buffer& frame) {
         return join(hex("Z(12) 86dd"), global_header(frame, "11", "20010db8 Z(8)", kUdpAt),
                     from(frame, kUdpAt));
       }},
      {"erspan_1", 1, in_gre("0000 88be")},
      {"erspan_2", 1, in_gre("1000 88be 00000001  1000 0001 Z(4)")},
      {"erspan_3", 1, in_gre("1000 22eb 00000001  2000 0001 Z(8)")},
      {"erspan_3_with_subheader", 1, in_gre("1000 22eb 00000001  2000 0001 Z(7) 01  0c Z(7)")},
      {"gre", 1, in_gre("2000 6558 00000007")},
      {"vxlan", 1,
       [](const Buffer& frame) {
         const Buffer headers = hex("c000 12b5 0000 0000  08000000 00002a00");
         return in_ip("11", join(with_length(headers, 4, headers.size() + frame.size()), frame));
       }},
      {"roce_v1", 1, [](const Buffer& frame) { return join(hex("Z(12) 8915"), with_grh(frame)); }},
      {"ibdump", 197, [](const Buffer& frame) { return in_erf(native(frame, false)); }},
      {"ibdump_with_grh", 197, [](const Buffer& frame) { return in_erf(native(frame, true)); }},
      {"infiniband", 247, [](const Buffer& frame) { return native(frame, false); }},
  };
  return kAll;
}

const Wrapping& wrapping(std::string_view name) {
  return *std::ranges::find(wrappings(), name, &Wrapping::name);
}

QueuePairs& QueuePairs::request(int opcode, std::uint32_t psn, std::size_t payload,
                                std::uint32_t length, std::uint64_t address) {
  Buffer reth;
  if (opcode == write_first || opcode == write_only || opcode == read_request) {
    reth.resize(16);
    store_be<std::uint64_t>(reth, 0, address);
    store_be<std::uint32_t>(reth, 12, length);
  }
  return packet(Role::initiator, opcode, psn, join(reth, Buffer(payload)));
}

QueuePairs& QueuePairs::answer(std::uint32_t psn, int syndrome) {
  Buffer aeth(4);
  store_be<std::uint32_t>(aeth, 0, syndrome == positive ? ++msn : msn);
  aeth[0] = static_cast<std::byte>(syndrome);
  return packet(Role::responder, acknowledge, psn, aeth);
}

QueuePairs& QueuePairs::packet(Role from, int opcode, std::uint32_t psn, Bytes rest) {
  const bool is_clients = from == Role::initiator;
  static const Buffer kHeaders = hex(
      "Z(12) 0800  45020000 00004000 40110000 c0000200 c0000200  0000 12b7 Z(4)  0000ffff Z(8)");
  Buffer frame = join(kHeaders, rest, Buffer(4));
  store_be<std::uint16_t>(frame, kIpAt + 2, static_cast<std::uint16_t>(frame.size() - kIpAt));
  store_be<std::uint16_t>(frame, kIpAt + 4, ip_id_++);
  frame[kIpAt + 15] = std::byte(is_clients ? 2 : 3);
  frame[kIpAt + 19] = std::byte(is_clients ? 3 : 2);
  store_be<std::uint16_t>(frame, kUdpAt, udp_ports.at(is_clients ? 0 : 1));
  store_be<std::uint16_t>(frame, kUdpAt + 4, static_cast<std::uint16_t>(frame.size() - kUdpAt));
  frame[kBthAt] = static_cast<std::byte>(opcode);
  store_be<std::uint32_t>(frame, kBthAt + 4, is_clients ? server_qp : client_qp);
  store_be<std::uint32_t>(frame, kBthAt + 8, psn & 0xFFFFFF);
  capture.packets.push_back({now_, std::move(frame)});
  return wait(std::chrono::microseconds{10});
}

QueuePairs& QueuePairs::wait(std::chrono::microseconds time) {
  now_ += time;
  return *this;
}

}  // namespace iwarp::test
