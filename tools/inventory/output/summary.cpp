#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "tools/inventory/output/name_list.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

// Keys, or their parts where not all are meant.
std::string names_in(std::invocable<Kind> auto set_of) {
  std::vector<std::string_view> names;
  for (const Kind kind : kKinds) {
    const auto is_in = [set = set_of(kind)](const Field& field) { return (set & field.flag) != 0; };
    for (const Field& field : kFieldsOf[kind]) {
      if (!is_in(field)) continue;
      const bool is_whole = std::ranges::all_of(find_fields(kind, field.key), is_in);
      const std::string_view name = is_whole ? field.key : field.name;
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string why_not_checked(const Comparison& comparison, Kind kind) {
  const Inventory& expected = comparison.matching().inventory(Side::expected);
  if (comparison.scope().ignored_kinds[kind]) return "ignored";
  if (!expected.covers[kind]) return "none in " + expected.source;
  return "not given by " + comparison.matching().inventory(Side::actual).source;
}

// "link_downed, symbol_error of leaf port 1, leaf port 2". Empty if there are none.
std::string unknown_counters(const Comparison& comparison, bool saturated) {
  FieldSet counters = 0;
  NameList ports;
  for (const Difference& port : comparison.unknown_counters()) {
    FieldSet own = 0;
    for (const Field& field : kFieldsOf[Kind::port]) {
      if (port.in(field) && comparison.growth(port, field).is_saturated == saturated) {
        own |= field.flag;
      }
    }
    if (own == 0) continue;
    counters |= own;
    ports.add([&] {
      return comparison.owner_of(port).title(
          port_address_of(Kind::port, comparison.record(port)).port);
    });
  }
  if (ports.empty()) return "";
  return names_in([&](Kind kind) { return kind == Kind::port ? counters : 0; }) + " of " +
         ports.text();
}

std::string omissions_of(const Comparison& comparison) {
  std::string text;
  const auto add = [&](const std::string& what, const std::string& why) {
    if (!what.empty()) text += fmt::format("Not checked: {} ({})\n", what, why);
  };

  std::map<std::string, std::string> kinds_by_reason;
  PerKind<std::size_t> unlisted;
  PerKind<std::size_t> unseen;
  for (const Kind kind : kKinds) {
    unlisted[kind] = comparison.coverage(kind).unlisted;
    unseen[kind] = comparison.coverage(kind).unseen;
    if (comparison.coverage(kind).is_checked) continue;
    std::string& kinds = kinds_by_reason[why_not_checked(comparison, kind)];
    kinds += fmt::format("{}{}s", kinds.empty() ? "" : ", ", name_of(kind));
  }
  for (const auto& [reason, kinds] : kinds_by_reason) add(kinds, reason);

  const Matching& matching = comparison.matching();
  add(tally(unlisted), "not listed in " + matching.inventory(Side::expected).source);
  add(tally(unseen), "not listed in " + matching.inventory(Side::actual).source);
  add(names_in([&](Kind kind) { return comparison.coverage(kind).unanswered; }),
      "not given by " + matching.inventory(Side::actual).source);
  add(names_in([&](Kind kind) { return comparison.scope().ignored_fields[kind]; }), "ignored");
  add(names_in([&](Kind kind) { return comparison.coverage(kind).volatile_fields; }),
      "can change on a healthy fabric; add --volatile");
  add(unknown_counters(comparison, true), "at the maximum, and cannot grow until reset");
  add(unknown_counters(comparison, false), "reset in between");
  return text;
}

}  // namespace

std::string as_summary(const Comparison& comparison, bool is_complete) {
  std::size_t count = 0;
  for (const Difference& difference : comparison.differences()) {
    count += std::max(1, std::popcount(difference.fields));
  }
  PerKind<std::size_t> checked;
  for (const Kind kind : kKinds) checked[kind] = comparison.coverage(kind).checked;

  const std::string verdict = count > 0     ? styled(Style::bad, counted(count, "difference"))
                              : is_complete ? styled(Style::good, "No differences")
                                            : styled(Style::bad, "Incomplete comparison");
  return fmt::format("{} between {} and {}\nChecked: {}\n{}", verdict,
                     comparison.matching().inventory(Side::expected).source,
                     comparison.matching().inventory(Side::actual).source, tally(checked),
                     omissions_of(comparison));
}

}  // namespace iwarp::tools::inventory
