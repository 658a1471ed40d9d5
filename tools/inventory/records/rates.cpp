#include "tools/inventory/records/rates.hpp"

#include <bit>

#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

// The speeds are link_speed's three bits, then FDR10, then link_speed_ext's bits.
constexpr std::uint64_t kFdr10 = 8;
constexpr unsigned kExtendedShift = 4;

struct LaneSpeed {
  std::uint64_t bit;
  std::string_view name;
  unsigned throughput;
};

constexpr LaneSpeed kLaneSpeeds[]{{1, "SDR", 2},
                                  {2, "DDR", 4},
                                  {kQdr, "QDR", 8},
                                  {kFdr10, "FDR10", 10},
                                  {1 << kExtendedShift, "FDR", 14},
                                  {2 << kExtendedShift, "EDR", 25},
                                  {4 << kExtendedShift, "HDR", 50},
                                  {8 << kExtendedShift, "NDR", 100},
                                  {kXdr << kExtendedShift, "XDR", 200}};

// Widest first.
constexpr std::pair<std::uint64_t, unsigned> kLanesOfWidth[]{
    {8, 12}, {4, 8}, {2, 4}, {16, 2}, {1, 1}};

const LaneSpeed* lane_speed(std::uint64_t bit) {
  const auto* found = std::ranges::find(kLaneSpeeds, bit, &LaneSpeed::bit);
  return found == std::end(kLaneSpeeds) ? nullptr : found;
}

// Here a Rate has a bit for each width or speed that is possible.
Rate supported_by(const Record& port) {
  return {port[port_field("link_width_supported")],
          port[port_field("link_speed_supported")] | port[port_field("link_speed_ext_supported")]
                                                         << kExtendedShift};
}

Rate enabled_on(const Record& port) {
  return {port[port_field("link_width_enabled")],
          port[port_field("link_speed.enabled")] | port[port_field("link_speed_ext_enabled")]
                                                       << kExtendedShift};
}

Rate best_in_all(std::initializer_list<Rate> sets) {
  Rate common{~0ULL, ~0ULL};
  for (const Rate& set : sets) common = {common.width & set.width, common.speed & set.speed};
  Rate best{.speed = std::bit_floor(common.speed)};
  for (const auto& [width, lanes] : kLanesOfWidth) {
    if (best.width == 0) best.width = common.width & width;
  }
  return best;
}

}  // namespace

unsigned Rate::lanes() const {
  for (const auto& [bit, lanes] : kLanesOfWidth) {
    if (bit == width) return lanes;
  }
  return 0;
}

unsigned Rate::throughput() const {
  const LaneSpeed* lane = lane_speed(speed);
  return lanes() * (lane != nullptr ? lane->throughput : 1);
}

std::string Rate::text() const {
  const std::string wide = width != 0 ? decoded(port_field("link_width_active"), width) : "";
  return speed == 0 ? wide : wide + (wide.empty() ? "" : " ") + speed_name(speed);
}

std::string speed_name(std::uint64_t speed) {
  const LaneSpeed* lane = lane_speed(speed);
  return lane != nullptr ? std::string{lane->name} : in_hex(speed, 16);
}

std::optional<std::uint64_t> speed_named(std::string_view name) {
  for (const LaneSpeed& lane : kLaneSpeeds) {
    if (same_word(lane.name, name)) return lane.bit;
  }
  return std::nullopt;
}

std::uint64_t active_speed(const Record& port) {
  const std::uint64_t extended = port[port_field("link_speed_ext")];
  if (extended != 0) return extended << kExtendedShift;
  return port[port_field("link_speed_fdr10")] != 0 ? kFdr10 : port[port_field("link_speed.active")];
}

// From FDR up, what PortInfo has in link_speed is up to the vendor.
void set_active_speed(Record& port, std::uint64_t speed) {
  port.set(port_field("link_speed_ext"), speed >> kExtendedShift);
  if (speed <= kFdr10) port.set(port_field("link_speed.active"), std::min(speed, kQdr));
  if (speed == kQdr || speed == kFdr10) {
    port.set(port_field("link_speed_fdr10"), speed == kFdr10 ? 1 : 0);
  }
}

Rate best_supported(const Record& one, const Record& other) {
  return best_in_all({supported_by(one), supported_by(other)});
}

Rate best_enabled(const Record& one, const Record& other) {
  return best_in_all({supported_by(one), supported_by(other), enabled_on(one), enabled_on(other)});
}

}  // namespace iwarp::tools::inventory
