// What the user wants compared.
#pragma once

#include <string>
#include <vector>

#include "tools/inventory/records/fields.hpp"

namespace iwarp::tools::inventory {

struct Scope {
  // `ignored` holds keys, parts of keys, kinds of record and "counters". Throws at anything else.
  explicit Scope(const std::vector<std::string>& ignored = {}, bool with_volatile = false);

  bool includes_volatile;
  PerKind<bool> ignored_kinds;
  PerKind<FieldSet> ignored_fields;
};

}  // namespace iwarp::tools::inventory
