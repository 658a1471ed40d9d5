// Gives each node the `lid` of its records.
#pragma once

#include <set>
#include <stdexcept>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

class Numbering {
 public:
  // Its own, unless it has none, or another node has that too, as on two subnets. Then a label.
  Lid number_for(std::uint64_t lid) {
    if (lid != 0 && !is_label(lid) && taken_.insert(lid).second) return static_cast<Lid>(lid);
    if (next_label_ == kLidCount) throw std::runtime_error{"too many ports have no LID"};
    return static_cast<Lid>(next_label_++);
  }

 private:
  std::set<std::uint64_t> taken_;
  std::size_t next_label_ = kFirstLabel;
};

}  // namespace iwarp::tools::inventory
