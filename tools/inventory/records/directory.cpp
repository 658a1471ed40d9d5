#include "tools/inventory/records/directory.hpp"

#include <fmt/format.h>

#include "tools/common/terminal.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {

PortAddress port_address_of(Kind kind, const Record& record) {
  const Address address = address_of(kind);
  return {static_cast<Lid>(record[address.lid]), static_cast<std::uint8_t>(record[address.rest])};
}

std::optional<PortAddress> far_port_address_of(const Record& link) {
  const auto lid = link.find(link_field("to_lid"));
  const auto port = link.find(link_field("to_port_num"));
  if (!lid || !port) return std::nullopt;
  return PortAddress{static_cast<Lid>(*lid), static_cast<std::uint8_t>(*port)};
}

std::string Identity::title() const {
  if (!name.empty() && !name_is_shared) return escaped(name);
  const std::string number = lid      ? fmt::format("LID {}", *lid)
                             : guid() ? in_hex(*guid(), 64)
                                      : "a node without a LID";
  return name.empty() ? number : fmt::format("{} [{}]", escaped(name), number);
}

std::string Identity::title(std::uint8_t port) const {
  return fmt::format("{} port {}", title(), port);
}

Directory::Directory(const Inventory& inventory)
    : inventory_{inventory}, owners_(kLidCount, kNoRecord) {
  // The ports of one adapter share its name, but their numbers tell them apart.
  std::unordered_map<std::string_view, std::uint64_t> first_owner;
  for (Index node = 0; node < nodes().size(); ++node) {
    if (const auto lid = nodes()[node].find(node_field("lid"))) owners_[*lid] = node;
    const std::uint64_t guid = nodes()[node][node_field("node_guid")];
    const auto [owner, is_first] = first_owner.emplace(inventory.names[node], guid);
    if (is_first || guid == 0 || owner->second != guid) ++uses_of_name_[inventory.names[node]];
  }

  for (const Record& port : inventory.records[Kind::port]) {
    const std::size_t base = port[port_field("lid")];
    const std::size_t end = base + (std::size_t{1} << port[port_field("lmc")]);
    for (std::size_t lid = base + 1; lid < end && !is_label(lid); ++lid) {
      if (owners_[lid] == kNoRecord) owners_[lid] = owners_[base];
    }
  }

  for (const Record& link : inventory.records[Kind::link]) {
    if (const auto far = far_port_address_of(link))
      cables_.emplace(port_address_of(Kind::link, link), *far);
  }
}

Identity Directory::identify_node(Index node) const {
  const Record& record = nodes()[node];
  Identity identity{.name = inventory_.names[node],
                    .name_is_shared = uses_of_name_.at(inventory_.names[node]) > 1,
                    .lid = record.find(node_field("lid")),
                    .port_guid = record.find(node_field("port_guid")),
                    .node_guid = record.find(node_field("node_guid")),
                    .type = record.find(node_field("node_type"))};
  if (identity.lid && is_label(*identity.lid)) identity.lid.reset();
  return identity;
}

Identity Directory::identify(Lid lid) const {
  Identity identity = node_at(lid) == kNoRecord ? Identity{} : identify_node(node_at(lid));
  if (!is_label(lid)) identity.lid = lid;
  return identity;
}

std::vector<Cable> Directory::cables() const {
  std::vector<Cable> cables;
  for (const auto& [near, far] : cables_) {
    if (near < far || peer_of(far) != near) cables.push_back({near, far});
  }
  return cables;
}

std::optional<PortAddress> Directory::peer_of(PortAddress address) const {
  const auto cable = cables_.find(address);
  return cable == cables_.end() ? std::nullopt : std::optional{cable->second};
}

std::optional<PortAddress> Directory::uplink_of(Index node) const {
  const auto lid = nodes()[node].find(node_field("lid"));
  if (!lid || nodes()[node][node_field("node_type")] == kSwitch) return std::nullopt;
  const auto cable = cables_.lower_bound({static_cast<Lid>(*lid), 0});
  if (cable == cables_.end() || cable->first.lid != *lid) return std::nullopt;
  return cable->second;
}

}  // namespace iwarp::tools::inventory
