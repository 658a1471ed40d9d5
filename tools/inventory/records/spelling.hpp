// Names and values as people read and type them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

constexpr char lowered(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

constexpr bool same_word(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](char a, char b) { return lowered(a) == lowered(b); });
}

// The parts of a key, or the one field with this name. Empty if there is neither.
std::span<const Field> find_fields(Kind kind, std::string_view name);

// The key or name among `fields` that takes the fewest edits to reach.
std::string_view nearest_name(std::span<const Field> fields, std::string_view name);

// In quotes, escaped, and cut short if it is long.
std::string cited(std::string_view text);

// As osmtest writes numbers.
std::string in_hex(std::uint64_t value, unsigned bits);

// "4X", "SDR|DDR", "ACTIVE". Different values give different texts.
std::string decoded(const Field& field, std::uint64_t value);
// The words of the bits that are set.
std::string flag_words(const Decoder& decoder, std::uint64_t value);

// "4 nodes, 10 ports, 6 links", without the kinds of which there are none.
std::string tally(const PerKind<std::size_t>& counts);
std::string tally(const Inventory& inventory);

}  // namespace iwarp::tools::inventory
