// The report as one page that needs no network. The page itself is in page/.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {

std::string listing_as_html(const Listing& listing,
                            const std::vector<std::filesystem::path>& inputs);

}  // namespace iwarp::tools
