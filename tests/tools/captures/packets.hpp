// Captures to take apart, spoil and make up.
#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "cm/mpa_frame.hpp"
#include "cm/states.hpp"
#include "tests/cm/hex.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::test {

using cm::Role;

// Offsets in an Ethernet frame with IPv4 and no IP options.
inline constexpr std::size_t kIpAt = 14;
inline constexpr std::size_t kTcpAt = 34;

struct Packet {
  std::chrono::microseconds time{};
  Buffer bytes;
  std::size_t cut_off = 0;
};

struct Capture {
  int link_type = 1;  // Ethernet
  std::vector<Packet> packets;

  static Capture read(const std::filesystem::path& path);
  // As a pcap file.
  std::string content() const;
  Capture snapped(std::size_t length) const;
  // From `first` up to `end`, counted from 0.
  Capture without(std::size_t first, std::size_t end) const;
  Capture operator+(const Capture& later) const;
};

std::filesystem::path siw_file(const std::string& name);
Capture siw_capture(const std::string& name);

// Writes down a TCP connection from 192.0.2.1 to 192.0.2.2 as it is told.
class Conversation {
 public:
  enum Flag : std::uint8_t { fin = 0x01, syn = 0x02, rst = 0x04, ack = 0x10 };

  explicit Conversation(std::uint16_t port = 7174, std::uint16_t from_port = 40000)
      : ports_{from_port, port} {}

  Conversation& connect();
  // connect(), and both MPA frames.
  Conversation& open(const cm::MpaFrame& request = {},
                     const cm::MpaFrame& reply = {.kind = cm::MpaFrame::Kind::reply});
  Conversation& segment(Role from, int flags, Bytes payload = {});
  // In segments of at most `segment_size`.
  Conversation& send(Role from, Bytes bytes);
  Conversation& repeat_last();
  Conversation& wait(std::chrono::microseconds time);
  Conversation& close(Role first = Role::initiator);

  // The next FPDU of that side, framed as the MPA frames agreed.
  Buffer fpdu(Role from, const wire::SegmentHeader& header, Bytes payload);
  Buffer fpdu(Role from, Bytes ulpdu);
  // That many Writes, back to back.
  Buffer writes(Role from, int count, std::size_t size);

  Capture capture;
  std::size_t segment_size = 1448;

 private:
  std::array<std::uint16_t, 2> ports_;
  std::array<std::uint32_t, 2> next_{1000, 5000};
  std::array<wire::Framing, 2> framing_;
  std::chrono::microseconds now_ = std::chrono::hours{1};
};

}  // namespace iwarp::test
