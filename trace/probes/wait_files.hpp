// LTTng waits for its daemons on two pages in /dev/shm. If one is missing it forks to make it,
// which runs the program's fork handlers and ours, and the page has no room reserved: in a full
// /dev/shm, reading it is a SIGBUS.
#pragma once

namespace iwarp::trace {

// Makes those that are missing. Returns 0 or an errno value.
int make_wait_files();

}  // namespace iwarp::trace
