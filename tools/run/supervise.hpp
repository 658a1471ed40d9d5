// Standing in for a program towards whoever started us.
#pragma once

#include "tools/common/child.hpp"

namespace iwarp::tools {

// Runs the program to its end, passing on signals, and returns its wait status. The signals stay
// blocked afterwards, so that a second Ctrl-C does not interrupt the cleaning up.
int supervise(const Arguments& program);

// Ends this process with the same exit code or by the same signal.
[[noreturn]] void exit_like(int wait_status);

}  // namespace iwarp::tools
