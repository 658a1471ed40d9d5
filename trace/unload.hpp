#pragma once

namespace iwarp::trace {

// Has `exit_hook` called as the process exits: after the program's own exit handlers and static
// destructors, and while tracepoints still work.
void before_unload(void (*exit_hook)());

}  // namespace iwarp::trace
