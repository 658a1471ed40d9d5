#include <fmt/format.h>

#include <functional>
#include <set>

#include "tools/common/columns.hpp"
#include "tools/common/words.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/ordering.hpp"
#include "tools/inventory/records/rates.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr const char* kNotGiven = "-";

Cell cell_for(const Field& field, std::optional<std::uint64_t> value) {
  return {value ? decoded(field, *value) : kNotGiven};
}

Row node_cells(const Identity& node) {
  return {{node.name.empty() ? kNotGiven : escaped(node.name)},
          cell_for(node_field("node_type"), node.type),
          cell_for(node_field("port_guid"), node.guid()),
          cell_for(node_field("lid"), node.lid)};
}

Row port_row(const Directory& directory, const Record& port) {
  constexpr const Field& state = port_field("port_state");
  const PortAddress address = port_address_of(Kind::port, port);
  Row row = node_cells(directory.identify(address.lid));
  row.push_back({std::to_string(address.port)});
  for (const Field* field : {&state, &port_field("state_info2.phys_state")}) {
    row.push_back(cell_for(*field, port.find(*field)));
  }

  const bool is_down = port[state] == kPortDown;
  const auto negotiated = [&](const Field& field) {
    return cell_for(field, is_down ? std::nullopt : port.find(field));
  };
  const std::uint64_t speed = is_down ? 0 : active_speed(port);
  row.push_back(negotiated(port_field("link_width_active")));
  row.push_back({speed != 0 ? speed_name(speed) : kNotGiven});
  row.push_back(negotiated(port_field("mtu_smsl.mtu")));

  const std::optional<PortAddress> peer = directory.peer_of(address);
  row.push_back({peer ? directory.identify(peer->lid).title(peer->port) : ""});
  if (is_down) {
    for (Cell& cell : row) cell.style = Style::faint;
  }
  return row;
}

// As people count them: an adapter and a cable once each. Only a node's GUID tells which ports are
// those of one adapter.
std::string hardware_of(const Directory& directory) {
  std::map<std::uint64_t, std::set<std::uint64_t>> guids;
  std::map<std::uint64_t, std::size_t> without_guid;
  for (const Record& node : directory.nodes()) {
    const std::uint64_t type = node[node_field("node_type")];
    if (const auto guid = node.find(node_field("node_guid"))) {
      guids[type].insert(*guid);
    } else {
      ++without_guid[type];
    }
  }
  const std::size_t switches = guids[kSwitch].size() + without_guid[kSwitch];
  std::string text = fmt::format("{} {}, ", switches, switches == 1 ? "switch" : "switches");
  for (const std::uint64_t type : {kAdapter, kRouter}) {
    const std::string noun = decoded(node_field("node_type"), type);
    if (!guids[type].empty()) text += counted(guids[type].size(), noun) + ", ";
    if (without_guid[type] > 0) text += counted(without_guid[type], noun + " port") + ", ";
  }
  return text + counted(directory.cables().size(), "cable");
}

}  // namespace

std::string as_table(const Inventory& inventory) {
  const Directory directory{inventory};
  std::vector<Row> rows(1);
  for (const char* heading : {"NODE", "TYPE", "GUID", "LID", "PORT", "STATE", "PHYSICAL", "WIDTH",
                              "SPEED", "MTU", inventory.covers[Kind::link] ? "CABLED TO" : ""}) {
    rows[0].push_back({heading, Style::bold});
  }

  std::vector<bool> is_shown(directory.nodes().size());
  for (const Keyed& keyed : ordered_by_address(inventory, Kind::port, std::identity{})) {
    const Record& port = inventory.records[Kind::port][keyed.index];
    rows.push_back(port_row(directory, port));
    const Index node = directory.node_at(port_address_of(Kind::port, port).lid);
    if (node != kNoRecord) is_shown[node] = true;
  }
  for (Index node = 0; node < is_shown.size(); ++node) {
    if (!is_shown[node]) rows.push_back(node_cells(directory.identify_node(node)));
  }

  std::string text = rows.size() > 1 ? in_columns(rows) + '\n' : "";
  if (const LinkCheck check = check_links(directory); !check.slow.empty()) {
    text += as_slow_links(directory, check) + '\n';
  }
  if (inventory.covers[Kind::node] && inventory.covers[Kind::link]) {
    text += hardware_of(directory) + '\n';
  }
  return text + tally(inventory) + '\n';
}

}  // namespace iwarp::tools::inventory
