// Takes a captured connection through the connection manager, with a node for each side.
#pragma once

#include "tools/explain/captures/flow.hpp"

namespace iwarp::tools::captures {

struct Ends {
  End initiator;
  End responder;  // has no visits if nothing answered the SYN

  End& of(Role role) { return role == Role::initiator ? initiator : responder; }
};

// Gives the ends their states, timelines, frames and end statuses. The flow is finished.
Ends replay(const Flow& flow);

}  // namespace iwarp::tools::captures
