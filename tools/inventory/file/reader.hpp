// Reads osmtest's format, or a listing of ibnetdiscover. Whatever is wrong is thrown as a
// std::runtime_error that reads "FILE:LINE: cause". An inventory without records is wrong too.
#pragma once

#include <filesystem>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

Inventory read_inventory(const std::filesystem::path& path);

// `source` stands for the file's name.
Inventory parse_inventory(std::string_view bytes, const std::string& source);

}  // namespace iwarp::tools::inventory
