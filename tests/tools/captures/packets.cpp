#include "tests/tools/captures/packets.hpp"

#include <pcap/pcap.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "tests/support/files.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::test {
namespace {

void append_words(std::string& file, std::initializer_list<std::size_t> words) {
  for (const std::size_t word : words) {
    for (int shift = 0; shift < 32; shift += 8) file += static_cast<char>(word >> shift);
  }
}

std::size_t index_of(Role role) { return role == Role::initiator ? 0 : 1; }

}  // namespace

std::string Capture::content() const {
  std::string file;
  append_words(file, {0xA1B2C3D4, 0x00040002, 0, 0, 262144, static_cast<std::size_t>(link_type)});
  for (const auto& [time, bytes, cut_off] : packets) {
    const auto microseconds = static_cast<std::size_t>(time.count());
    append_words(file, {microseconds / 1'000'000, microseconds % 1'000'000, bytes.size(),
                        bytes.size() + cut_off});
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return file;
}

Capture Capture::snapped(std::size_t length) const {
  Capture cut = *this;
  for (Packet& packet : cut.packets) {
    const std::size_t kept = std::min(length, packet.bytes.size());
    packet.cut_off += packet.bytes.size() - kept;
    packet.bytes.resize(kept);
  }
  return cut;
}

Capture Capture::without(std::size_t first, std::size_t end) const {
  Capture rest = *this;
  rest.packets.erase(
      rest.packets.begin() + static_cast<std::ptrdiff_t>(first),
      rest.packets.begin() + static_cast<std::ptrdiff_t>(std::min(end, packets.size())));
  return rest;
}

Capture Capture::operator+(const Capture& later) const {
  Capture both = *this;
  const auto shift = packets.back().time + std::chrono::seconds{1} - later.packets.front().time;
  for (const Packet& packet : later.packets) both.packets.emplace_back(packet).time += shift;
  return both;
}

std::filesystem::path siw_file(const std::string& name) {
  return source_directory() / "tests/tools/captures/siw" / name;
}

Capture siw_capture(const std::string& name) { return Capture::read(siw_file(name)); }

Capture Capture::read(const std::filesystem::path& path) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> file{
      pcap_open_offline(path.c_str(), error.data()), pcap_close};
  if (!file) throw std::runtime_error{error.data()};
  Capture capture{.link_type = pcap_datalink(file.get())};
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  while (pcap_next_ex(file.get(), &header, &data) == 1) {
    capture.packets.push_back(
        {std::chrono::seconds{header->ts.tv_sec} + std::chrono::microseconds{header->ts.tv_usec},
         copy_of(std::as_bytes(std::span{data, header->caplen})), header->len - header->caplen});
  }
  return capture;
}

Conversation& Conversation::connect() {
  return segment(Role::initiator, syn)
      .segment(Role::responder, syn | ack)
      .segment(Role::initiator, ack);
}

Conversation& Conversation::open(const cm::MpaFrame& request, const cm::MpaFrame& reply) {
  const bool crc = request.crc || reply.crc;
  framing_ = {{{crc, reply.markers}, {crc, request.markers}}};
  return connect().send(Role::initiator, request.emit()).send(Role::responder, reply.emit());
}

Conversation& Conversation::segment(Role from, int flags, Bytes payload) {
  const std::size_t own = index_of(from);
  static const Buffer headers =
      hex("Z(12) 0800  45000000 00004000 40060000 c0000200 c0000200  Z(12) 5000ffff Z(4)");
  Buffer frame = join(headers, payload);
  store_be<std::uint16_t>(frame, kIpAt + 2, static_cast<std::uint16_t>(frame.size() - kIpAt));
  frame[kIpAt + 15] = static_cast<std::byte>(1 + own);
  frame[kIpAt + 19] = static_cast<std::byte>(2 - own);
  store_be<std::uint16_t>(frame, kTcpAt, ports_.at(own));
  store_be<std::uint16_t>(frame, kTcpAt + 2, ports_.at(1 - own));
  store_be<std::uint32_t>(frame, kTcpAt + 4, next_.at(own));
  store_be<std::uint32_t>(frame, kTcpAt + 8, (flags & ack) != 0 ? next_.at(1 - own) : 0);
  frame[kTcpAt + 13] = static_cast<std::byte>(flags);
  next_.at(own) +=
      static_cast<std::uint32_t>(payload.size()) + ((flags & (syn | fin)) != 0 ? 1 : 0);
  capture.packets.push_back({now_, std::move(frame)});
  return wait(std::chrono::microseconds{10});
}

Conversation& Conversation::send(Role from, Bytes bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += segment_size) {
    segment(from, ack, bytes.subspan(at, std::min(segment_size, bytes.size() - at)));
  }
  return *this;
}

Conversation& Conversation::repeat_last() {
  capture.packets.push_back({now_, capture.packets.back().bytes});
  return *this;
}

Conversation& Conversation::wait(std::chrono::microseconds time) {
  now_ += time;
  return *this;
}

Conversation& Conversation::close(Role first) {
  const Role second = first == Role::initiator ? Role::responder : Role::initiator;
  return segment(first, fin | ack).segment(second, fin | ack).segment(first, ack);
}

Buffer Conversation::fpdu(Role from, const wire::SegmentHeader& header, Bytes payload) {
  wire::SegmentHeader::Buffer buffer;
  return fpdu(from, join(header.emit(buffer), payload));
}

Buffer Conversation::fpdu(Role from, Bytes ulpdu) {
  wire::Framing& framing = framing_.at(index_of(from));
  Buffer bytes = wire::frame(framing, ulpdu);
  framing.offset += bytes.size();
  return bytes;
}

Buffer Conversation::writes(Role from, int count, std::size_t size) {
  Buffer stream;
  for (int i = 0; i < count; ++i) {
    const Buffer next = fpdu(from, {.opcode = wire::Opcode::write, .stag = Stag{7}}, pattern(size));
    stream.insert(stream.end(), next.begin(), next.end());
  }
  return stream;
}

}  // namespace iwarp::test
