#include "tools/inventory/comparison/causes.hpp"

namespace iwarp::tools::inventory {
namespace {

using Cause = std::optional<Index>;

Cause first_of(std::initializer_list<Cause> causes) {
  const auto* found = std::ranges::find_if(causes, &Cause::has_value);
  return found == causes.end() ? std::nullopt : *found;
}

template <typename Map>
Cause looked_up(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : Cause{found->second};
}

class CauseFinder {
 public:
  explicit CauseFinder(const Comparison& comparison)
      : comparison_{comparison}, matching_{comparison.matching()} {
    Index place = 0;
    for (const Difference& difference : comparison.differences()) note(difference, place++);
  }

  Cause cause_of(const Difference& difference) const {
    switch (difference.kind) {
      case Kind::node: return cause_of_node(difference);
      case Kind::port: return cause_of_port(difference);
      case Kind::link: return cause_of_link(difference);
      case Kind::path: return cause_of_path(difference);
    }
    return std::nullopt;
  }

 private:
  void note(const Difference& difference, Index place) {
    const Side side = difference.side();
    if (difference.change() != Change::changed) {
      if (difference.kind == Kind::node) lone_nodes_[{side, difference.index()}] = place;
      if (difference.kind == Kind::link) {
        lone_links_[{side, port_address_of(Kind::link, comparison_.record(difference))}] = place;
      }
      return;
    }
    if (difference.in(node_field("port_guid"))) new_gids_[difference.expected] = place;
    if (difference.kind != Kind::port) return;

    const PortAddress address = port_address_of(Kind::port, comparison_.record(difference));
    const bool has_new_state = difference.in(port_field("port_state"));
    if (has_new_state) new_states_[address] = place;
    // Paths end at an adapter's port, or at port 0 of a switch.
    const Index node = matching_.directory(side).node_at(address.lid);
    if (node == kNoRecord ||
        (address.port != 0 && matching_.identify(side, address.lid).type == kSwitch)) {
      return;
    }
    if (has_new_state || difference.in(port_field("lmc"))) new_reach_[node] = place;
    if (difference.in(port_field("subnet_prefix"))) new_gids_[node] = place;
  }

  // The removal or arrival of the node there.
  Cause end_status_of(Side side, Lid lid) const {
    return looked_up(lone_nodes_, {side, matching_.directory(side).node_at(lid)});
  }

  Cause new_state_of(Side side, PortAddress address) const {
    const auto lid = side == Side::expected ? address.lid : matching_.translated(side, address.lid);
    return lid ? looked_up(new_states_, {*lid, address.port}) : std::nullopt;
  }

  Index expected_node_at(Side side, Lid lid) const {
    const Index node = matching_.directory(side).node_at(lid);
    return side == Side::expected || node == kNoRecord ? node : matching_.partner_of(side, node);
  }

  // A host comes and goes with its switch.
  Cause cause_of_node(const Difference& difference) const {
    if (difference.change() == Change::changed) return std::nullopt;
    const Side side = difference.side();
    const auto uplink = matching_.directory(side).uplink_of(difference.index());
    if (!uplink || matching_.directory(side).identify(uplink->lid).type != kSwitch) {
      return std::nullopt;
    }
    return end_status_of(side, uplink->lid);
  }

  Cause cause_of_port(const Difference& difference) const {
    if (difference.change() == Change::changed) return std::nullopt;
    return end_status_of(difference.side(),
                         port_address_of(Kind::port, comparison_.record(difference)).lid);
  }

  Cause cause_of_link(const Difference& difference) const {
    const Side side = difference.side();
    const PortAddress near = port_address_of(Kind::link, comparison_.record(difference));
    const std::optional<PortAddress> far = far_port_address_of(comparison_.record(difference));
    if (difference.change() == Change::changed) {
      // One node has taken another's place.
      const auto now = far_port_address_of(comparison_.record(Side::actual, difference));
      return far && now && end_status_of(side, far->lid) ? end_status_of(Side::actual, now->lid)
                                                         : std::nullopt;
    }
    if (!far) return first_of({end_status_of(side, near.lid), new_state_of(side, near)});
    // The two directions of a cable are one piece of news.
    const bool is_way_back = *far < near && matching_.directory(side).peer_of(*far) == near;
    return first_of({is_way_back ? looked_up(lone_links_, {side, *far}) : std::nullopt,
                     end_status_of(side, near.lid), end_status_of(side, far->lid),
                     new_state_of(side, near), new_state_of(side, *far)});
  }

  Cause cause_of_path(const Difference& difference) const {
    const Side side = difference.side();
    const auto from = static_cast<Lid>(comparison_.record(difference)[path_field("slid")]);
    const auto to = static_cast<Lid>(comparison_.record(difference)[path_field("dlid")]);
    if (difference.change() != Change::changed) {
      return first_of({end_status_of(side, from), end_status_of(side, to),
                       looked_up(new_reach_, expected_node_at(side, from)),
                       looked_up(new_reach_, expected_node_at(side, to))});
    }

    constexpr FieldSet source = path_field("sgid.prefix").flag | path_field("sgid.guid").flag;
    constexpr FieldSet destination = path_field("dgid.prefix").flag | path_field("dgid.guid").flag;
    FieldSet unexplained = difference.fields;
    Cause cause;
    for (const auto& [lid, gid] : {std::pair{to, destination}, std::pair{from, source}}) {
      const Cause new_gid = looked_up(new_gids_, expected_node_at(side, lid));
      if (!new_gid || (unexplained & gid) == 0) continue;
      unexplained &= ~gid;
      cause = new_gid;
    }
    return unexplained == 0 ? cause : std::nullopt;
  }

  const Comparison& comparison_;
  const Matching& matching_;
  // The places of differences that can be causes. First the records that only one side has,
  std::map<std::pair<Side, Index>, Index> lone_nodes_;
  std::map<std::pair<Side, PortAddress>, Index> lone_links_;
  // then changes, by the expected port or node.
  std::map<PortAddress, Index> new_states_;
  std::map<Index, Index> new_reach_;
  std::map<Index, Index> new_gids_;
};

}  // namespace

std::vector<Index> find_causes(const Comparison& comparison) {
  const CauseFinder finder{comparison};
  std::vector<Index> causes;
  causes.reserve(comparison.differences().size());
  for (const Difference& difference : comparison.differences()) {
    causes.push_back(finder.cause_of(difference).value_or(static_cast<Index>(causes.size())));
  }
  // The longest chain leads from a link to its way back, to a host, and to that host's switch.
  for (Index& cause : causes) {
    while (causes[cause] != cause) cause = causes[cause];
  }
  return causes;
}

}  // namespace iwarp::tools::inventory
