// Messages that can be checked from their bytes alone.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/rds.hpp"

namespace iwarp::test {

// At least 8 bytes: its number, again wherever 1,000 bytes begin, and the number's low byte
// between.
inline std::vector<std::byte> numbered(std::uint64_t number, std::size_t size) {
  std::vector<std::byte> message(size);
  std::memset(message.data(), static_cast<std::uint8_t>(number), size);
  for (std::size_t at = 0; at + 8 <= size; at += 1000) {
    store_be<std::uint64_t>(message, at, number + at);
  }
  return message;
}

// Nothing if the message is damaged.
inline std::optional<std::uint64_t> number_of(Bytes message) {
  if (message.size() < 8) return std::nullopt;
  const auto number = load_be<std::uint64_t>(message, 0);
  const bool is_whole =
      std::memcmp(numbered(number, message.size()).data(), message.data(), message.size()) == 0;
  return is_whole ? std::optional{number} : std::nullopt;
}

// Mostly small, often about a whole number of fragments, and now and then up to `largest`.
inline std::size_t mixed_size(std::minstd_rand& random, std::size_t largest) {
  const auto kind = random() % 50;
  if (kind == 0) return 8 + random() % (largest - 7);
  return kind < 10 ? (1 + random() % 3) * 16384 + random() % 3 - 1 : 8 + random() % 200;
}

inline std::uint64_t counter(const rds::Snapshot& snapshot, std::string_view name) {
  for (const rds::Snapshot::Counter& each : snapshot.counters) {
    if (each.name == name) return each.value;
  }
  throw std::out_of_range{"no counter " + std::string{name}};
}

}  // namespace iwarp::test
