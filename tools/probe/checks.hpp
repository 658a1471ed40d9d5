// The questions that a probe asks. Both throw Stopped if the listener does not last.
#pragma once

#include "tools/probe/session.hpp"

namespace iwarp::tools::probe {

void run_legal_checks(Session& session);
void run_malformed_checks(Session& session);

}  // namespace iwarp::tools::probe
