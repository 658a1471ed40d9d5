// Runs a program as a child, so that our parent sees its signals and exit status as ours.
#pragma once

#include <sys/types.h>

#include <optional>

#include "tools/common/child.hpp"
#include "tools/record/recording.hpp"

namespace iwarp::tools {

struct Supervised {
  int wait_status;
  // If processes outlive the program: the one that keeps the recording going for them.
  std::optional<pid_t> keeper;
};

// Runs the program to its end, passing on signals, or throws ExecError. The signals stay blocked
// afterwards, so that a second Ctrl-C does not interrupt the cleaning up.
Supervised supervise(const Arguments& program, Recording& recording);

// Ends this process with the same exit code or by the same signal.
[[noreturn]] void exit_like(int wait_status);

}  // namespace iwarp::tools
