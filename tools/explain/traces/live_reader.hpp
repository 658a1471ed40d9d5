// Reads an LTTng live session from its relay daemon.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_set>

#include "tools/explain/evidence/evidence.hpp"

namespace iwarp::tools {

// Chooses the ends to deliver now, given the session's own time.
using FinishedEnds =
    std::function<std::unordered_set<const End*>(std::span<const End* const>, Timestamp now)>;

// Delivers each end once: when its connection is over, or else when the session ends or SIGINT
// comes. Joins again, and reports a flaw, if the library gives up on a session that is still there.
// Throws, naming the cause, if the session cannot be joined.
void read_live(const std::string& url, const FinishedEnds& finished,
               const std::function<void(Evidence)>& deliver);

}  // namespace iwarp::tools
