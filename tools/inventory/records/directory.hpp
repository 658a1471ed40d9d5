// Finds an inventory's nodes by LID, and what their ports are cabled to.
#pragma once

#include <compare>
#include <map>
#include <unordered_map>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

struct PortAddress {
  Lid lid;
  std::uint8_t port;

  auto operator<=>(const PortAddress&) const = default;
};

// The two links between a pair of ports.
struct Cable {
  PortAddress one;
  PortAddress other;
};

// Of a port, or of the start of a link.
PortAddress port_address_of(Kind kind, const Record& record);
// Of the end of a link, if that is given.
std::optional<PortAddress> far_port_address_of(const Record& link);

// All that is known of who a node is.
struct Identity {
  std::string_view name;
  bool name_is_shared = false;
  std::optional<std::uint64_t> lid;  // never a label
  std::optional<std::uint64_t> port_guid;
  std::optional<std::uint64_t> node_guid;
  std::optional<std::uint64_t> type;

  std::optional<std::uint64_t> guid() const { return port_guid ? port_guid : node_guid; }
  // Its name, or whatever else tells it from the others. Safe to print.
  std::string title() const;
  std::string title(std::uint8_t port) const;
};

class Directory {
 public:
  // The inventory must outlive it.
  explicit Directory(const Inventory& inventory);

  const Inventory& inventory() const { return inventory_; }
  const Records& nodes() const { return inventory_.records[Kind::node]; }

  // Also for the further LIDs that a port's LMC gives it.
  Index node_at(Lid lid) const { return owners_[lid]; }
  Identity identify_node(Index node) const;
  Identity identify(Lid lid) const;

  std::vector<Cable> cables() const;
  std::optional<PortAddress> peer_of(PortAddress address) const;
  // What an adapter is cabled to. Nothing for a switch.
  std::optional<PortAddress> uplink_of(Index node) const;

 private:
  const Inventory& inventory_;
  std::vector<Index> owners_;
  std::unordered_map<std::string_view, std::size_t> uses_of_name_;
  std::map<PortAddress, PortAddress> cables_;
};

}  // namespace iwarp::tools::inventory
