#include "tools/inventory/comparison/comparison.hpp"

#include <fmt/format.h>

#include <functional>

#include "tools/inventory/records/ordering.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr auto kVolatileFields = [] {
  PerKind<FieldSet> sets;
  for (const Kind kind : kKinds) sets[kind] = fields_with(kind, kVolatile);
  return sets;
}();

bool is_down(const Record& port) { return port[port_field("port_state")] == kPortDown; }

// For a switch port that was never up, the subnet administrator gives zeros in place of all but the
// states, while the port itself gives its real values. No port supports no width.
bool is_placeholder(const Record& port) {
  return is_down(port) && port.find(port_field("link_width_supported")) == 0U;
}

}  // namespace

Comparison::Comparison(const Inventory& expected, const Inventory& actual, const Scope& scope)
    : matching_{expected, actual}, scope_{scope} {
  std::size_t checked = 0;
  for (const Kind kind : {Kind::node, Kind::port, Kind::link, Kind::path}) {
    if (scope.ignored_kinds[kind] || !expected.covers[kind] || !actual.covers[kind]) continue;
    coverage_[kind] = {.is_checked = true, .checked = expected.records[kind].size()};
    checked += coverage_[kind].checked;
    kind == Kind::node ? compare_nodes() : compare_by_address(kind);
  }
  if (checked == 0) {
    throw std::runtime_error{
        fmt::format("nothing to check: no kind of record is in {} ({}), in {} ({}) and not ignored",
                    expected.source, tally(expected), actual.source, tally(actual))};
  }
}

void Comparison::compare_nodes() {
  for (Index node = 0; node < matching_.directory(Side::expected).nodes().size(); ++node) {
    compare_pair({Kind::node, node, matching_.partner_of(Side::expected, node)});
  }
  for (Index node = 0; node < matching_.directory(Side::actual).nodes().size(); ++node) {
    if (matching_.partner_of(Side::actual, node) == kNoRecord) {
      compare_pair({.kind = Kind::node, .actual = node});
    }
  }
}

void Comparison::compare_by_address(Kind kind) {
  const Inventory& expected = matching_.inventory(Side::expected);
  const Inventory& actual = matching_.inventory(Side::actual);
  const std::vector<Keyed> wanted = ordered_by_address(expected, kind, std::identity{});
  const std::vector<Keyed> found = ordered_by_address(actual, kind, [&](Lid lid) -> std::uint64_t {
    const std::optional<Lid> known = matching_.translated(Side::actual, lid);
    return known ? *known : kLidCount + lid;
  });
  // A file that names no node does not claim to list all there is.
  const bool is_checklist = !expected.covers[Kind::node] && actual.covers[Kind::node];

  auto one = wanted.begin();
  auto other = found.begin();
  while (one != wanted.end() || other != found.end()) {
    const std::uint64_t key = std::min(one != wanted.end() ? one->key : UINT64_MAX,
                                       other != found.end() ? other->key : UINT64_MAX);
    Difference pair{kind};
    if (one != wanted.end() && one->key == key) pair.expected = one++->index;
    if (other != found.end() && other->key == key) pair.actual = other++->index;
    if ((is_checklist && pair.change() == Change::added) || is_left_out_by_listing(pair)) {
      leave_out(pair);
    } else {
      compare_pair(pair);
    }
  }
}

// That a listing lacks a port of a node that it has says only what the links say too.
bool Comparison::is_left_out_by_listing(const Difference& pair) const {
  if (pair.kind != Kind::port || pair.change() == Change::changed) return false;
  const Side side = pair.side();
  const Index node =
      matching_.directory(side).node_at(port_address_of(Kind::port, record(pair)).lid);
  return matching_.inventory(side == Side::expected ? Side::actual : Side::expected).is_listing &&
         node != kNoRecord && matching_.partner_of(side, node) != kNoRecord;
}

void Comparison::leave_out(const Difference& lone) {
  Coverage& coverage = coverage_[lone.kind];
  if (lone.change() == Change::added) {
    ++coverage.unlisted;
  } else {
    ++coverage.unseen;
    --coverage.checked;
  }
}

void Comparison::compare_pair(Difference pair) {
  if (pair.change() != Change::changed) {
    differences_.push_back(pair);
    return;
  }
  Coverage& coverage = coverage_[pair.kind];
  const FieldSet volatile_fields = scope_.includes_volatile ? 0 : kVolatileFields[pair.kind];
  const FieldSet wanted = record(Side::expected, pair).given & meaningful_fields(pair) &
                          ~scope_.ignored_fields[pair.kind];
  FieldSet answered = record(Side::actual, pair).given;
  if (pair.kind == Kind::node && !matching_.inventory(Side::actual).names[pair.actual].empty()) {
    answered |= node_field("node_desc").flag;
  }

  for (const Field& field : kFieldsOf[pair.kind]) {
    if ((wanted & field.flag) == 0 || field.is(kIdentity)) continue;
    if ((answered & field.flag) == 0) {
      coverage.unanswered |= field.flag & ~volatile_fields;
    } else if (!field.is(kCounter) && !agrees(pair, field)) {
      ((volatile_fields & field.flag) != 0 ? coverage.volatile_fields : pair.fields) |= field.flag;
    }
  }
  if (pair.kind == Kind::port) compare_counters(pair, wanted & answered & kCounters);
  if (pair.fields != 0) differences_.push_back(pair);
}

void Comparison::compare_counters(Difference& port, FieldSet counters) {
  Difference unknown{Kind::port, port.expected, port.actual};
  for (const Field& field : kFieldsOf[Kind::port]) {
    if ((counters & field.flag) == 0) continue;
    const Growth grown = growth(port, field);
    if (grown.at_least > 0) port.fields |= field.flag;
    if (grown.is_unknown()) unknown.fields |= field.flag;
  }
  if (unknown.fields != 0) unknown_counters_.push_back(unknown);
}

Growth Comparison::growth(const Difference& port, const Field& counter) const {
  return {counter, record(Side::expected, port)[counter], record(Side::actual, port)[counter]};
}

FieldSet Comparison::meaningful_fields(const Difference& pair) const {
  if (pair.kind == Kind::node) {
    constexpr const Field& lid = node_field("lid");
    if (is_label(record(Side::expected, pair)[lid]) || is_label(record(Side::actual, pair)[lid])) {
      return ~lid.flag;
    }
  }
  return pair.kind == Kind::port ? meaningful_port_fields(pair) : ~FieldSet{0};
}

FieldSet Comparison::meaningful_port_fields(const Difference& pair) const {
  constexpr FieldSet negotiated = fields_with(Kind::port, kNegotiated);
  constexpr const Field& state = port_field("port_state");
  const Record& expected = record(Side::expected, pair);
  const Record& actual = record(Side::actual, pair);
  if (expected.has(state) && is_placeholder(expected) != is_placeholder(actual)) {
    return state.flag | port_field("state_info2.phys_state").flag;
  }
  if (is_down(expected) && is_down(actual)) return ~negotiated;
  // A listing has no states, so there it is the link that tells of a port that went down.
  if ((matching_.inventory(Side::expected).is_listing ||
       matching_.inventory(Side::actual).is_listing) &&
      (has_no_link(Side::expected, pair) || has_no_link(Side::actual, pair))) {
    return ~negotiated;
  }
  // Each of these is given only at some speeds, and link_speed_ext tells of the others.
  constexpr const Field& extended = port_field("link_speed_ext");
  constexpr FieldSet partial =
      port_field("link_speed.active").flag | port_field("link_speed_fdr10").flag;
  return expected.has(extended) && actual.has(extended) ? ~partial | actual.given : ~FieldSet{0};
}

bool Comparison::has_no_link(Side side, const Difference& port) const {
  const Record& own = record(side, port);
  return matching_.inventory(side).is_listing
             ? !matching_.directory(side).peer_of(port_address_of(Kind::port, own))
             : is_down(own);
}

bool Comparison::agrees(const Difference& pair, const Field& field) const {
  if (field.decoder.notation == Notation::text) {
    return value(Side::expected, pair, field) == value(Side::actual, pair, field);
  }
  const std::uint64_t expected = record(Side::expected, pair)[field];
  const std::uint64_t actual = record(Side::actual, pair)[field];
  if (!field.is(kLid)) return expected == actual;

  const bool is_same_node =
      matching_.translated(Side::actual, static_cast<Lid>(actual)) == expected;
  // A link to another node is another link, even if that node has the same LID.
  if (pair.kind == Kind::link) return is_same_node;
  return expected == actual || is_same_node;
}

const Record& Comparison::record(Side side, const Difference& difference) const {
  const Index index = side == Side::expected ? difference.expected : difference.actual;
  return matching_.inventory(side).records[difference.kind][index];
}

Identity Comparison::owner_of(const Difference& difference) const {
  const Side side = difference.side();
  if (difference.kind == Kind::node) return matching_.identify_node(side, difference.index());
  return matching_.identify(side,
                            static_cast<Lid>(record(difference)[address_of(difference.kind).lid]));
}

std::string Comparison::value(Side side, const Difference& difference, const Field& field) const {
  if (field.decoder.notation == Notation::text) {
    const Index node = side == Side::expected ? difference.expected : difference.actual;
    return matching_.inventory(side).names[node];
  }
  const std::uint64_t number = record(side, difference)[field];
  if (&field == &link_field("to_lid")) {
    const Identity peer = matching_.directory(side).identify(static_cast<Lid>(number));
    if (peer.guid()) {
      return peer.lid ? fmt::format("{} ({})", number, in_hex(*peer.guid(), 64))
                      : in_hex(*peer.guid(), 64);
    }
  }
  return decoded(field, number);
}

}  // namespace iwarp::tools::inventory
