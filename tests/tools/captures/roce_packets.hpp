// RoCE captures to put in other wrappings, and to make up.
#pragma once

#include <functional>

#include "tests/tools/captures/packets.hpp"

namespace iwarp::test {

// Offsets in an Ethernet frame with IPv4.
inline constexpr std::size_t kUdpAt = 34;
inline constexpr std::size_t kBthAt = 42;

std::filesystem::path rxe_file(const std::string& name);
std::filesystem::path rxe_pair(const std::string& name);
Capture rxe_capture(const std::string& name);

// These are for IPv4 on Ethernet.
Capture only(Capture capture, const std::function<bool(const Packet&)>& is_kept);
Capture only_roce(const Capture& capture);
// `host` is the last number of the address.
Capture only_from(const Capture& capture, std::uint8_t host);
Capture delayed(Capture capture, std::chrono::microseconds delay);
// Both, in order of time.
Capture interleaved(const Capture& one, const Capture& other);

// Another way for the same RoCEv2 packets to be captured.
struct Wrapping {
  const char* name;
  int link_type;
  std::function<Buffer(const Buffer& frame)> wrap;

  Capture operator()(const Capture& capture) const;
};
const std::vector<Wrapping>& wrappings();
const Wrapping& wrapping(std::string_view name);

// Writes down RoCEv2 between 192.0.2.2, the client, and 192.0.2.3 as it is told.
class QueuePairs {
 public:
  enum Opcode : std::uint8_t {
    send_only = 4,
    write_first = 6,
    write_last = 8,
    write_only = 10,
    read_request = 12,
    read_first = 13,
    read_last = 15,
    acknowledge = 17,
    uc_send_only = 0x24,
    cnp = 0x81,
  };
  enum Syndrome : std::uint8_t {
    positive = 0x1F,
    rnr_nak = 0x2C,
    sequence_nak = 0x60,
    invalid = 0x61
  };

  // `length` goes into the RETH, if there is one.
  QueuePairs& request(int opcode, std::uint32_t psn, std::size_t payload = 8,
                      std::uint32_t length = 8, std::uint64_t address = 0x1000);
  QueuePairs& answer(std::uint32_t psn, int syndrome = positive);
  QueuePairs& packet(Role from, int opcode, std::uint32_t psn, Bytes rest);
  QueuePairs& wait(std::chrono::microseconds time);

  Capture capture;
  std::uint32_t client_qp = 0x11;
  std::uint32_t server_qp = 0x22;
  std::array<std::uint16_t, 2> udp_ports{50000, 60000};
  std::uint32_t msn = 0;

 private:
  std::uint16_t ip_id_ = 1;
  std::chrono::microseconds now_ = std::chrono::hours{1};
};

}  // namespace iwarp::test
