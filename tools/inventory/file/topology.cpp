#include "tools/inventory/file/topology.hpp"

#include <fmt/format.h>

#include <utility>

#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/records/numbering.hpp"
#include "tools/inventory/records/ordering.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {

Topology::Key Topology::key_of(const Record& node) {
  const std::uint64_t port = node[node_field("port_num")];
  if (const auto guid = node.find(node_field("node_guid"))) return {*guid, port, 0};
  return {node[node_field("port_guid")], port, node[node_field("lid")]};
}

Topology::Place Topology::place_of(const CableEnd& end) {
  return {key_of(end.node), end.port[port_field("port_num")]};
}

// A node's own line counts more than what its neighbours say of it.
void Topology::note_node(const Record& record, const std::string& name, bool is_own_line) {
  const auto [entry, is_new] = nodes_.try_emplace(key_of(record), Node{record, name});
  if (nodes_.size() >= kLidCount) throw BadLine{"the listing has more nodes than a subnet can"};
  Node& node = entry->second;
  if (!is_own_line || node.is_described) return;
  const Record from_neighbours = std::exchange(node, Node{record, name, true}).record;
  node.record.fill_gaps(Kind::node, from_neighbours);
}

void Topology::add_node(const Record& node, const std::string& name) {
  note_node(node, name, true);
}

void Topology::add_port(const CableEnd& near) {
  note_node(near.node, near.name, true);
  Port& port = ports_[place_of(near)];
  if (port.own_line != 0) return;
  port.own_line = near.port.line;
  // A line without a cable says less than the other end's line with one.
  if (!port.peer || near.port.has(port_field("link_width_active"))) port.record = near.port;
}

void Topology::add_cable(const CableEnd& near, const CableEnd& far) {
  if (place_of(near) == place_of(far)) throw BadLine{"this port is cabled to itself"};
  add_port(near);
  note_node(far.node, far.name, false);
  connect(near, far);
  connect(far, near);
}

void Topology::connect(const CableEnd& from, const CableEnd& to) {
  Port& port = ports_[place_of(from)];
  if (!port.peer) {
    port.record = from.port;
    port.peer = place_of(to);
    port.peer_line = from.port.line;
  } else if (port.peer != place_of(to)) {
    throw BadLine{fmt::format("port {} of {} has another cable on line {}", place_of(from).second,
                              cited(from.name), port.peer_line)};
  }
}

std::uint32_t Topology::line_of(const CableEnd& port) const {
  const auto found = ports_.find(place_of(port));
  return found == ports_.end() ? 0 : found->second.own_line;
}

// With -g, ibnetdiscover leaves out the routers of a chassis.
std::uint32_t Topology::first_dangling_line() const {
  std::uint32_t first = 0;
  for (const auto& [key, node] : nodes_) {
    if (node.is_described || node.record[node_field("node_type")] == kRouter) continue;
    if (first == 0 || node.record.line < first) first = node.record.line;
  }
  return first;
}

void Topology::fill(Inventory& inventory) const {
  // In the order of a survey, whatever that of the lines.
  std::vector<std::pair<std::uint64_t, Key>> order;
  order.reserve(nodes_.size());
  for (const auto& [key, node] : nodes_) order.emplace_back(node.record[node_field("lid")], key);
  std::ranges::sort(order);

  Numbering numbering;
  std::map<Key, Lid> lids;
  try {
    for (const auto& [lid, key] : order) lids[key] = numbering.number_for(lid);
  } catch (const std::runtime_error& error) {
    throw BadLine{error.what()};
  }

  for (const auto& [listed_lid, key] : order) {
    Node node = nodes_.at(key);
    node.record.set(node_field("lid"), lids.at(key));
    inventory.add_node(node.record, node.name);
    for (auto port = ports_.lower_bound({key, 0}); port != ports_.end() && port->first.first == key;
         ++port) {
      inventory.records[Kind::port]
          .emplace_back(port->second.record)
          .set(port_field("lid"), lids.at(key));
      if (const std::optional<Place>& peer = port->second.peer) {
        inventory.add_link(lids.at(key), port->first.second, lids.at(peer->first), peer->second);
      }
    }
  }
  for (const Kind kind : {Kind::node, Kind::port, Kind::link}) inventory.covers[kind] = true;
  inventory.is_listing = true;
  warn_of_shared_guids(inventory);
}

void Topology::warn_of_shared_guids(Inventory& inventory) {
  const Records& nodes = inventory.records[Kind::node];
  const std::vector<Keyed> guids =
      ordered(nodes, [](const Record& node) { return node.find(node_field("port_guid")); });
  for (std::size_t i = 1; i < guids.size(); ++i) {
    if (guids[i].key != guids[i - 1].key) continue;
    const auto [first, second] =
        std::minmax(nodes[guids[i - 1].index].line, nodes[guids[i].index].line);
    inventory.warnings.push_back(
        fmt::format("{}:{}: another port on line {} also has the GUID {}; they are taken as two",
                    inventory.source, second, first, in_hex(guids[i].key, 64)));
  }
}

}  // namespace iwarp::tools::inventory
