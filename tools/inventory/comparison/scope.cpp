#include "tools/inventory/comparison/scope.hpp"

#include <fmt/format.h>

#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

bool ignore_in(Scope& scope, Kind kind, std::string_view name) {
  if (same_word(name, name_of(kind)) || same_word(name, fmt::format("{}s", name_of(kind)))) {
    scope.ignored_kinds[kind] = true;
    return true;
  }
  if (kind == Kind::port && same_word(name, "counters")) {
    scope.ignored_fields[kind] |= kCounters;
    return true;
  }
  const std::span<const Field> fields = find_fields(kind, name);
  for (const Field& field : fields) scope.ignored_fields[kind] |= field.flag;
  return !fields.empty();
}

}  // namespace

Scope::Scope(const std::vector<std::string>& ignored, bool with_volatile)
    : includes_volatile{with_volatile} {
  for (const std::string& name : ignored) {
    bool is_known = false;
    for (const Kind kind : kKinds) is_known |= ignore_in(*this, kind, name);
    if (!is_known) {
      throw std::invalid_argument{fmt::format(
          "--ignore: {} is neither a field nor a kind of record; the nearest field is {}",
          cited(name), nearest_name(kFields, name))};
    }
  }
}

}  // namespace iwarp::tools::inventory
