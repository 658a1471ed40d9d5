// From a captured frame to the TCP segment or RoCE packet in it. Checksums are not looked at: with
// offloading, a host captures its own packets before they have one.
#pragma once

#include <variant>

#include "cm/segment.hpp"
#include "iwarp/address.hpp"
#include "tools/explain/captures/infiniband/headers.hpp"
#include "tools/explain/captures/infiniband/link_events.hpp"
#include "tools/explain/evidence/process.hpp"

namespace iwarp::tools::captures {

enum class Link : std::uint8_t {
  ethernet,
  cooked_v1,
  cooked_v2,
  loopback,
  raw_ip,
  erf,
  infiniband
};

struct Frame {
  Timestamp time{};
  Link link{};
  Bytes bytes;
  std::size_t cut_off = 0;  // by the snap length
};

struct Packet {
  Timestamp time{};
  Address source;
  Address destination;
  cm::TcpSegment segment;
  std::size_t cut_off = 0;  // of the payload
};

// An ICMP "destination unreachable", with the addresses of the segment that it quotes.
struct Unreachable {
  Timestamp time{};
  Address source;
  Address destination;
  int error = 0;  // an errno value
};

// The monostate is whatever has nothing to do with RDMA.
using Decoded =
    std::variant<std::monostate, Packet, Unreachable, ib::Packet, ib::Undelivered, ib::Pause>;
Decoded decode(const Frame& frame);

}  // namespace iwarp::tools::captures
