// Finding this user's running programs, and asking their devices.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "transport/status/messages.hpp"

namespace iwarp::tools::live {

struct Program {
  enum class NoAnswer : std::uint8_t { none, stopped, timed_out };

  pid_t pid = 0;
  std::string name;
  NoAnswer no_answer = NoAnswer::none;
  std::vector<status::Reply> replies;  // one for each device

  // "rping (pid 4711)", safe for a terminal.
  std::string label() const;
};

// Asks those processes, or all if there are none, and gives them the time together. They are in the
// order of their ids. One that does not use the device, or has just ended, is left out.
std::vector<Program> query(const std::vector<pid_t>& processes, const status::Request& request,
                           std::chrono::milliseconds timeout);

// Throws, and says why, if one of those processes is not among the programs.
void require_all(const std::vector<pid_t>& processes, const std::vector<Program>& programs);

}  // namespace iwarp::tools::live
