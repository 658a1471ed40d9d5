// Recording from inside a program's call without the program being able to tell.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <new>
#include <utility>

namespace iwarp::trace {

inline thread_local bool thread_is_recording = false;

// Keeps errno, and keeps cancellation out of the system calls that LTTng makes. `record` is left
// out rather than disturb the program: when memory runs out, and in a signal handler that has
// interrupted another recording, whose locks it would wait for.
template <typename Record>
void record_safely(Record record) {
  if (std::exchange(thread_is_recording, true)) return;
  const int error = errno;
  int cancellation = PTHREAD_CANCEL_ENABLE;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  try {
    record();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
  thread_is_recording = false;
  pthread_setcancelstate(cancellation, nullptr);
  errno = error;
}

}  // namespace iwarp::trace
