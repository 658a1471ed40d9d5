#pragma once

namespace iwarp::trace {

// Has `last_words` called as the process exits: after the program's own exit handlers and static
// destructors, and while tracepoints still work.
void before_unload(void (*last_words)());

}  // namespace iwarp::trace
