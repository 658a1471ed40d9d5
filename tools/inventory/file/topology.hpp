// Joins what the lines of a listing say. A port is named by its own line and by that of the port
// that it is cabled to, and either may be missing.
#pragma once

#include <map>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

// What a line says about one end of a cable. The node's `lid` is as it was listed.
struct CableEnd {
  Record node;
  std::string name;
  Record port;
};

// Each `add` throws BadLine if what it is given contradicts an earlier line.
class Topology {
 public:
  void add_node(const Record& node, const std::string& name);
  void add_port(const CableEnd& near);
  void add_cable(const CableEnd& near, const CableEnd& far);

  // The earlier line that describes this port itself, or 0.
  std::uint32_t line_of(const CableEnd& port) const;
  // The first line that leads to a switch or an adapter with no line of its own, or 0.
  std::uint32_t first_dangling_line() const;

  // Throws BadLine if too many nodes have no LID.
  void fill(Inventory& inventory) const;

 private:
  struct Key {
    std::uint64_t guid;
    std::uint64_t port;  // 0 for a switch
    std::uint64_t lid;   // only with a port's GUID, since -p lists nodes that share one

    auto operator<=>(const Key&) const = default;
  };
  using Place = std::pair<Key, std::uint64_t>;

  struct Node {
    Record record;
    std::string name;
    bool is_described = false;
  };
  struct Port {
    Record record;
    std::uint32_t own_line = 0;
    std::optional<Place> peer;
    std::uint32_t peer_line = 0;
  };

  static Key key_of(const Record& node);
  static Place place_of(const CableEnd& end);
  void note_node(const Record& record, const std::string& name, bool is_own_line);
  void connect(const CableEnd& from, const CableEnd& to);
  static void warn_of_shared_guids(Inventory& inventory);

  std::map<Key, Node> nodes_;
  std::map<Place, Port> ports_;
};

}  // namespace iwarp::tools::inventory
