// A file in a run's directory, which is there unless the trace is whole. The recorder holds its
// flock() while it records, and each line says what the trace lacks.
#pragma once

namespace iwarp::tools {

inline constexpr const char* kIncompleteMark = "iwarp-incomplete";

}  // namespace iwarp::tools
