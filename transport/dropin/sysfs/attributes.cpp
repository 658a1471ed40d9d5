#include "transport/dropin/sysfs/attributes.hpp"

#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <span>

namespace iwarp::dropin::sysfs {
namespace {

std::string printed(const char* format, auto... values) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
}

std::string in_groups(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2)
    text += printed("%02x%02x:", bytes[at], bytes[at + 1]);
  text.back() = '\n';
  return text;
}

std::string numbered(unsigned number, const auto& names) {
  return printed("%u: %s\n", number, names.at(number));
}

}  // namespace

std::string in_decimal(std::uint64_t number) { return std::to_string(number) + '\n'; }

std::string in_hex(std::uint64_t number, int least_digits) {
  return printed("0x%0*" PRIx64 "\n", least_digits, number);
}

std::string guid_text(__be64 guid) {
  return in_groups(std::bit_cast<std::array<std::uint8_t, sizeof guid>>(guid));
}

std::string gid_text(const ibv_gid& gid) { return in_groups(gid.raw); }

std::string gid_type_text(std::uint32_t type) {
  return type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2\n" : "IB/RoCE v1\n";
}

std::string node_type_text(ibv_node_type type) {
  return numbered(type, std::array{"<unknown>", "CA", "switch", "router", "RNIC"});
}

std::string state_text(const ibv_port_attr& port) {
  return numbered(port.state, std::array{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"});
}

std::string physical_state_text(const ibv_port_attr& port) {
  return numbered(port.phys_state, std::array{"<unknown>", "Sleep", "Polling", "Disabled",
                                              "PortConfigurationTraining", "LinkUp"});
}

// The width and the speed are one bit each.
std::string rate_text(const ibv_port_attr& port) {
  struct Speed {
    const char* name;
    int mbps;  // of one lane
  };
  constexpr std::array kLanes{1, 4, 8, 12, 2};
  constexpr std::array<Speed, 8> kSpeeds{{{"SDR", 2'500},
                                          {"DDR", 5'000},
                                          {"QDR", 10'000},
                                          {"FDR10", 10'000},
                                          {"FDR", 14'000},
                                          {"EDR", 25'000},
                                          {"HDR", 50'000},
                                          {"NDR", 100'000}}};
  const int lanes = kLanes.at(std::countr_zero(port.active_width));
  const Speed& speed = kSpeeds.at(std::countr_zero(port.active_speed));
  const int mbps = lanes * speed.mbps;
  return printed("%d%s Gb/sec (%dX %s)\n", mbps / 1000, mbps % 1000 != 0 ? ".5" : "", lanes,
                 speed.name);
}

std::string link_layer_text(const ibv_port_attr& port) {
  return port.link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet\n" : "InfiniBand\n";
}

}  // namespace iwarp::dropin::sysfs
