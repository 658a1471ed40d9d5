#include "tools/explain/captures/infiniband/link_events.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "tools/common/words.hpp"

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::uint16_t kPauseOpcode = 0x0001;
constexpr std::uint16_t kPfcOpcode = 0x0101;
constexpr std::size_t kPriorities = 8;

}  // namespace

std::optional<Pause> Pause::parse(Bytes bytes) {
  if (bytes.size() < 4 + 2 * kPriorities) return std::nullopt;
  const auto opcode = load_be<std::uint16_t>(bytes, 0);
  if (opcode == kPauseOpcode && load_be<std::uint16_t>(bytes, 2) != 0) return Pause{};
  if (opcode != kPfcOpcode) return std::nullopt;
  unsigned paused = 0;
  for (std::size_t priority = 0; priority < kPriorities; ++priority) {
    paused |= bit_if(load_be<std::uint16_t>(bytes, 4 + 2 * priority) != 0, 1U << priority);
  }
  paused &= load_be<std::uint8_t>(bytes, 3);
  if (paused == 0) return std::nullopt;
  return Pause{static_cast<std::uint8_t>(paused)};
}

void Pauses::add(Pause pause) {
  ++(pause.priorities != 0 ? of_priorities_ : of_the_link_);
  priorities_ |= pause.priorities;
}

std::optional<std::string> Pauses::sentence() const {
  std::vector<std::string> kinds;
  if (of_priorities_ != 0) {
    std::vector<std::size_t> numbers;
    for (std::size_t priority = 0; priority < kPriorities; ++priority) {
      if ((priorities_ >> priority & 1) != 0) numbers.push_back(priority);
    }
    kinds.push_back(fmt::format("{} for priority {}", counted(of_priorities_, "PFC pause frame"),
                                fmt::join(numbers, " and ")));
  }
  if (of_the_link_ != 0) {
    kinds.push_back(counted(of_the_link_, "pause frame") + " for the whole link");
  }
  if (kinds.empty()) return std::nullopt;
  return fmt::format(
      "The capture has {}. A pause shows congestion, but not whose traffic caused it.",
      fmt::join(kinds, ", and "));
}

}  // namespace iwarp::tools::captures::ib
