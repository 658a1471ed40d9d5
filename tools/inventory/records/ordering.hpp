// Puts records in the order of a key, which is how duplicates and partners are found.
#pragma once

#include <concepts>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

struct Keyed {
  std::uint64_t key;
  Index index;

  auto operator<=>(const Keyed&) const = default;
};

// Leaves out the records for which `key_of` gives nothing.
std::vector<Keyed> ordered(const Records& records, std::invocable<const Record&> auto key_of) {
  std::vector<Keyed> keyed;
  keyed.reserve(records.size());
  Index index = 0;
  for (const Record& record : records) {
    if (const std::optional<std::uint64_t> key = key_of(record)) keyed.push_back({*key, index});
    ++index;
  }
  std::ranges::sort(keyed);
  return keyed;
}

// Ports, paths or links by their identity, with every LID in it passed through `renumber`.
std::vector<Keyed> ordered_by_address(const Inventory& inventory, Kind kind,
                                      std::invocable<Lid> auto renumber) {
  const Address address = address_of(kind);
  return ordered(inventory.records[kind], [&](const Record& record) {
    const std::uint64_t first = renumber(static_cast<Lid>(record[address.lid]));
    const auto rest = static_cast<Lid>(record[address.rest]);
    return first << 32 | (kind == Kind::path ? renumber(rest) : rest);
  });
}

}  // namespace iwarp::tools::inventory
