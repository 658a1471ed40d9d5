// A port's width and speed, whichever of its fields hold them.
#pragma once

#include <string>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

// Each is one bit, or 0 if it is unknown. A faster speed has a higher bit; a wider width need not.
struct Rate {
  std::uint64_t width = 0;
  std::uint64_t speed = 0;

  auto operator<=>(const Rate&) const = default;

  unsigned lanes() const;
  // Of data, roughly, in Gb/s. A lane of unknown speed counts as 1.
  unsigned throughput() const;
  // "4X EDR".
  std::string text() const;
};

// "EDR", or "FDR10".
std::string speed_name(std::uint64_t speed);
std::optional<std::uint64_t> speed_named(std::string_view name);

std::uint64_t active_speed(const Record& port);
void set_active_speed(Record& port, std::uint64_t speed);

// The best that both ports support, and the best that both also have enabled.
Rate best_supported(const Record& one, const Record& other);
Rate best_enabled(const Record& one, const Record& other);

}  // namespace iwarp::tools::inventory
