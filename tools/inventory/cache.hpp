// The binary file of `ibnetdiscover --cache`, which libibnetdisc reads.
#pragma once

#include <filesystem>

#include "tools/inventory/survey/survey.hpp"

namespace iwarp::tools::inventory {

bool is_cache(const std::filesystem::path& path);

// Forks, so call it before any thread is started. Throws if the file is damaged.
Inventory read_cache(const Surveyor& surveyor, const std::filesystem::path& path);

}  // namespace iwarp::tools::inventory
