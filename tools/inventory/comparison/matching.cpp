#include "tools/inventory/comparison/matching.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr FieldSet kPortGuid = node_field("port_guid").flag;
constexpr FieldSet kNodeGuid = node_field("node_guid").flag;
constexpr FieldSet kPortNumber = node_field("port_num").flag;

Identity merged(Identity expected, const Identity& actual) {
  if (expected.name.empty()) {
    expected.name = actual.name;
    expected.name_is_shared = actual.name_is_shared;
  }
  for (const auto member :
       {&Identity::lid, &Identity::port_guid, &Identity::node_guid, &Identity::type}) {
    if (!(expected.*member)) expected.*member = actual.*member;
  }
  return expected;
}

}  // namespace

Matching::SideIndex::SideIndex(const Inventory& inventory)
    : directory{inventory},
      partners(directory.nodes().size(), kNoRecord),
      translations(kLidCount) {}

Matching::Matching(const Inventory& expected, const Inventory& actual)
    : expected_{expected}, actual_{actual} {
  // In a listing, two ports may share a GUID.
  pair_by(kPortGuid | node_field("lid").flag, false);
  pair_by(kPortGuid, false);
  // Ethernet ports have no GUID of their own, and two software devices on one interface share the
  // node's.
  pair_by(kNodeGuid | kPortNumber, true);
  pair_by(kNodeGuid | kPortNumber, false);
  pair_by(kNodeGuid, false);
  pair_by_lid();

  for (std::size_t number = 0; number < kLidCount; ++number) {
    const auto lid = static_cast<Lid>(number);
    actual_.translations[lid] = expected_lid_for(lid);
    if (actual_.translations[lid]) expected_.translations[*actual_.translations[lid]] = lid;
  }
}

// Among the nodes that are still single and give all of `fields`.
void Matching::pair_by(FieldSet fields, bool by_name) {
  using Key = std::pair<std::vector<std::uint64_t>, std::string_view>;
  const auto for_each_single = [&](const SideIndex& index, const auto& take) {
    for (Index node = 0; node < index.partners.size(); ++node) {
      const Record& record = index.directory.nodes()[node];
      if (index.partners[node] != kNoRecord || (record.given & fields) != fields) continue;
      Key key;
      if (by_name) key.second = index.directory.inventory().names[node];
      for (const Field& field : kFieldsOf[Kind::node]) {
        if ((fields & field.flag) != 0) key.first.push_back(record[field]);
      }
      take(key, node);
    }
  };

  std::multimap<Key, Index> waiting;
  for_each_single(actual_, [&](const Key& key, Index node) { waiting.emplace(key, node); });
  for_each_single(expected_, [&](const Key& key, Index node) {
    const auto found = waiting.lower_bound(key);
    if (found == waiting.end() || found->first != key) return;
    expected_.partners[node] = found->second;
    actual_.partners[found->second] = node;
    waiting.erase(found);
  });
}

// Only where no GUID says that they are different nodes.
void Matching::pair_by_lid() {
  for (Index node = 0; node < expected_.partners.size(); ++node) {
    const Record& record = expected_.directory.nodes()[node];
    const auto lid = record.find(node_field("lid"));
    if (!lid || expected_.partners[node] != kNoRecord) continue;
    const Index other = actual_.directory.node_at(static_cast<Lid>(*lid));
    if (other == kNoRecord || actual_.partners[other] != kNoRecord) continue;
    if ((record.given & actual_.directory.nodes()[other].given & (kPortGuid | kNodeGuid)) != 0) {
      continue;
    }
    expected_.partners[node] = other;
    actual_.partners[other] = node;
  }
}

std::optional<Lid> Matching::expected_lid_for(Lid actual) const {
  constexpr const Field& base = node_field("lid");
  const Index owner = actual_.directory.node_at(actual);
  if (const Index partner = owner == kNoRecord ? kNoRecord : actual_.partners[owner];
      partner != kNoRecord) {
    const auto lid = static_cast<Lid>(expected_.directory.nodes()[partner][base] + actual -
                                      actual_.directory.nodes()[owner][base]);
    if (expected_.directory.node_at(lid) == partner) return lid;
  }
  // Where a side has no node record for it, a LID stands for itself.
  const Index expected_owner = expected_.directory.node_at(actual);
  if (expected_owner == kNoRecord) return actual;
  if (owner == kNoRecord && expected_.partners[expected_owner] == kNoRecord) return actual;
  return std::nullopt;
}

Identity Matching::identify_node(Side side, Index node) const {
  const Index partner = partner_of(side, node);
  if (partner == kNoRecord) return directory(side).identify_node(node);
  const bool is_expected = side == Side::expected;
  return merged(expected_.directory.identify_node(is_expected ? node : partner),
                actual_.directory.identify_node(is_expected ? partner : node));
}

Identity Matching::identify(Side side, Lid lid) const {
  const std::optional<Lid> other = translated(side, lid);
  if (!other) return directory(side).identify(lid);
  const bool is_expected = side == Side::expected;
  return merged(expected_.directory.identify(is_expected ? lid : *other),
                actual_.directory.identify(is_expected ? *other : lid));
}

}  // namespace iwarp::tools::inventory
