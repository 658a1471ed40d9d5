// Writes osmtest's format.
#pragma once

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

std::string as_file(const Inventory& inventory);

}  // namespace iwarp::tools::inventory
