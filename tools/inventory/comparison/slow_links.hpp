// The links of one inventory that are slower or narrower than they could be.
#pragma once

#include "tools/inventory/records/directory.hpp"
#include "tools/inventory/records/rates.hpp"

namespace iwarp::tools::inventory {

struct SlowLink {
  Cable cable;
  Rate active;
  // Each of these only if it is better than the active one.
  std::optional<Rate> supported;  // by both ends
  std::optional<Rate> enabled;    // on both ends
  std::optional<Rate> usual;      // among similar links

  // It has all that is enabled, and similar links have no more. So someone probably chose this.
  bool is_only_limited() const { return !enabled && !usual; }
};

struct LinkCheck {
  std::size_t checked = 0;       // cables whose width is known
  std::size_t with_support = 0;  // those of them whose ends say what they support
  std::vector<SlowLink> slow;

  std::size_t faults() const {
    return slow.size() - std::ranges::count_if(slow, &SlowLink::is_only_limited);
  }
};

LinkCheck check_links(const Directory& directory);

}  // namespace iwarp::tools::inventory
