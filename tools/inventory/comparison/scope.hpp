// What the user wants compared.
#pragma once

#include <string>
#include <vector>

#include "tools/inventory/records/fields.hpp"

namespace iwarp::tools::inventory {

struct Scope {
  // `ignored` holds keys, parts of keys and kinds of record. Throws if one is none of these.
  explicit Scope(const std::vector<std::string>& ignored = {}, bool with_volatile = false);

  bool includes_volatile;
  PerKind<bool> ignored_kinds;
  PerKind<FieldSet> ignored_fields;
};

}  // namespace iwarp::tools::inventory
