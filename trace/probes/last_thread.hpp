// A process whose main thread calls pthread_exit() ends with its last thread. Our threads and
// LTTng's never end, and must not count.
#pragma once

namespace iwarp::trace {

// For a process that is about to get such threads. Ours are known by a name that begins with
// "iwarp-" and by blocking every signal.
void end_with_the_programs_last_thread();

}  // namespace iwarp::trace
