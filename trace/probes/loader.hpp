// LTTng and the probes, loaded once in a process.
#pragma once

namespace iwarp::trace {

// False if they cannot be had. The program then goes on without.
[[gnu::visibility("default")]] bool load_probes();

// Whether they are loaded, and a session takes their events.
[[gnu::visibility("default")]] bool is_recorded();

// What the process gave to exit(), or -1.
[[gnu::visibility("default")]] int exit_status();

// LTTng aborts the process if it loses a descriptor, so the program must not close these. False for
// LTTng's own calls. Safe in a signal handler.
[[gnu::visibility("default")]] bool is_lttngs_descriptor(int fd);

}  // namespace iwarp::trace
