#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "iwarp/address.hpp"
#include "iwarp/export.hpp"
#include "iwarp/handshake.hpp"
#include "iwarp/rtr.hpp"

namespace iwarp {

/// What a device claims to be: `iwarp0` or `roce0`. The second talks only to others of its kind,
/// and does not put RoCE on the wire.
enum class DeviceKind : std::uint8_t { iwarp, roce };

/// How a device behaves. Each field is also a flag of `iwarp run` and a variable.
struct IWARP_API Options {
  /// Fail what an adapter would fail. For iWARP, also send nothing but iWARP. `IWARP_STRICT`
  bool strict = false;
  /// The highest MPA revision to offer or accept: 1 or 2. `IWARP_MPA_REVISION`
  int mpa_revision = 2;
  /// Ask for CRCs. They are used if either side asks. `IWARP_CRC`
  bool crc = true;
  /// Ask the peer to send markers. `IWARP_MARKERS`
  bool markers = false;
  /// What to offer when connecting. With none, peer-to-peer mode is off. `IWARP_RTR`
  RtrTypes rtr{.write = true, .read = true};
  /// How long to wait for the peer at each step of opening and closing. `IWARP_TIMEOUT_MS`
  std::chrono::milliseconds timeout{10'000};
  /// Where queue pairs connected by hand with ibv_modify_qp() are reached: an IPv4 address of this
  /// host, whose port is ignored. With a loopback address, RoCE has all of the host's.
  /// `IWARP_GID_ADDRESS`
  Address gid_address{.family = Address::Family::ipv4, .ip = {127, 0, 0, 1}};
  /// Who does TCP while a connection opens. `IWARP_HANDSHAKE`
  Handshake handshake = Handshake::kernel;

  /// Over how many threads the connections are spread: 1 to 64. `IWARP_PROGRESS_THREADS`
  int progress_threads = 1;
  /// Faults to inject, such as "reset after 100 messages". `IWARP_FAULT`, with semicolons between
  /// them. Those that fail a call act only on rdma-core's interface.
  std::vector<std::string> faults{};
  /// How long the peer of an established connection may leave TCP unanswered before it counts as
  /// dead. A peer that only does not read still answers. `IWARP_SILENCE_MS`
  std::chrono::milliseconds silence{30'000};
  /// `IWARP_DEVICE`
  DeviceKind device = DeviceKind::iwarp;
  /// Move data through shared memory where the peer is this library on this host.
  /// `IWARP_SHARED_MEMORY`
  bool shared_memory = true;

  /// The defaults, changed by the variables that are set. Throws std::invalid_argument.
  static Options from_environment();
};

}  // namespace iwarp
