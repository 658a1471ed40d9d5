// When a live session's ends can be reported: all of a connection together, and none too early.
#pragma once

#include <span>
#include <unordered_set>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// Of ends in the order they began, those whose connections are over.
// All that happened up to `now` is known.
std::unordered_set<const End*> finished_ends(std::span<const End* const> ends, Timestamp now);

}  // namespace iwarp::tools
