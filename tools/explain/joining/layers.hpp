// With the pass-through tracer on top of the software device, each has a node for the same end.
#pragma once

#include <vector>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// Folds the tracer's view of an end into the device's, where there are both.
std::vector<End> merge_layers(std::vector<End> ends);

}  // namespace iwarp::tools
