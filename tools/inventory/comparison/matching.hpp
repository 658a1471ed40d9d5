// Which node of one inventory is which of the other, whatever LIDs they have there.
#pragma once

#include "tools/inventory/records/directory.hpp"

namespace iwarp::tools::inventory {

enum class Side { expected, actual };

class Matching {
 public:
  // The inventories must outlive it.
  Matching(const Inventory& expected, const Inventory& actual);

  const Directory& directory(Side side) const { return index_of(side).directory; }
  const Inventory& inventory(Side side) const { return directory(side).inventory(); }

  // The same node on the other side.
  Index partner_of(Side side, Index node) const { return index_of(side).partners[node]; }
  // The LID that the other side has for it.
  std::optional<Lid> translated(Side side, Lid lid) const {
    return index_of(side).translations[lid];
  }

  // As expected, with the gaps filled from what is actual.
  Identity identify_node(Side side, Index node) const;
  Identity identify(Side side, Lid lid) const;

 private:
  struct SideIndex {
    explicit SideIndex(const Inventory& inventory);

    Directory directory;
    std::vector<Index> partners;
    std::vector<std::optional<Lid>> translations;
  };

  const SideIndex& index_of(Side side) const {
    return side == Side::expected ? expected_ : actual_;
  }
  void pair_by(FieldSet fields, bool by_name);
  void pair_by_lid();
  std::optional<Lid> expected_lid_for(Lid actual) const;

  SideIndex expected_;
  SideIndex actual_;
};

}  // namespace iwarp::tools::inventory
