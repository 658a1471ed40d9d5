#include <fmt/format.h>

#include <functional>

#include "tools/inventory/output/columns.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/ordering.hpp"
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
  const Socket socket = socket_of(Kind::port, port);
  Row row = node_cells(directory.identify(socket.lid));
  row.push_back({std::to_string(socket.port)});
  for (const Field* field : {&state, &port_field("state_info2.phys_state")}) {
    row.push_back(cell_for(*field, port.find(*field)));
  }

  const bool is_down = port[state] == kPortDown;
  constexpr const Field& extended = port_field("link_speed_ext");
  const Field& speed = port[extended] != 0 ? extended : port_field("link_speed.active");
  for (const Field* field :
       {&port_field("link_width_active"), &speed, &port_field("mtu_smsl.mtu")}) {
    row.push_back(cell_for(*field, is_down ? std::nullopt : port.find(*field)));
  }

  const std::optional<Socket> peer = directory.peer_of(socket);
  row.push_back({peer ? directory.identify(peer->lid).title(peer->port) : ""});
  if (is_down) {
    for (Cell& cell : row) cell.style = Style::faint;
  }
  return row;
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
    const Index node = directory.node_at(socket_of(Kind::port, port).lid);
    if (node != kNoRecord) is_shown[node] = true;
  }
  for (Index node = 0; node < is_shown.size(); ++node) {
    if (!is_shown[node]) rows.push_back(node_cells(directory.identify_node(node)));
  }
  return fmt::format("{}{}\n", rows.size() > 1 ? in_columns(rows) + '\n' : "", tally(inventory));
}

}  // namespace iwarp::tools::inventory
