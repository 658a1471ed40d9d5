// A process's side of `iwarp run --trace`: finding the recording, and saying if it is left out.
#pragma once

#include <cstdlib>

namespace iwarp::trace {

// Names the recording's directory, which is also its LTTNG_HOME.
inline constexpr const char* kRecordingVariable = "IWARP_RECORDING";
// A datagram socket in there. Each message is a sentence about a process that is not recorded.
inline constexpr const char* kUnrecordedSocket = "unrecorded";

// Leads this process and its children to the recording.
inline void set_recording_variables(const char* directory) {
  ::setenv(kRecordingVariable, directory, 1);
  ::setenv("LTTNG_HOME", directory, 1);
  // With full buffers, wait rather than drop events.
  ::setenv("LTTNG_UST_ALLOW_BLOCKING", "1", 1);
  // A program that stops waiting for the daemon, by default after 3 s, loses its first events.
  ::setenv("LTTNG_UST_REGISTER_TIMEOUT", "30000", 1);
}

// Daemons clear their environment, and LTTng reads it only as it is loaded.
void restore_recording_variables();

// Does nothing in a process that was started outside a recording.
void report_unrecorded(const char* reason, const char* detail = "");

}  // namespace iwarp::trace
