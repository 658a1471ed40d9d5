// The program's parent under a recording: a process between the command and the program. It adopts
// the program's orphans, and so knows when the last has ended, also after the command has returned.
// Being in the process group of both, it can tell which signals the program has had already.
#pragma once

#include <sys/types.h>

#include <csignal>

#include "tools/common/child.hpp"
#include "tools/record/recording.hpp"

namespace iwarp::tools {

// From the command: it has received this.
struct ReceivedSignal {
  int number;
  pid_t sender;
};

// To the command, once.
struct ProgramEnd {
  int exec_error = 0;
  int wait_status = 0;
  bool is_outlived = false;
};

struct KeeperTask {
  const Arguments& program;
  sigset_t programs_mask;
  Recording& recording;
  int command;  // a socket for the two messages
};

// For a forked child that blocks the signals which the command passes on, and SIGCHLD.
[[noreturn]] void run_keeper(const KeeperTask& task);

}  // namespace iwarp::tools
