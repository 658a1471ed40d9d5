// What the recorder of `iwarp run --trace` knew its trace to lack.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/explain/traces/catalogue.hpp"

namespace iwarp::tools {

// A sentence for each run that is not whole. Waits a moment for a recording that may be ending.
std::vector<std::string> omissions_of(std::span<const StoredTrace> traces);

}  // namespace iwarp::tools
