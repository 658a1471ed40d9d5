// `iwarp status` and `iwarp fault`. Each returns the exit code.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

namespace iwarp::tools::live {

struct Request {
  std::vector<pid_t> processes;  // for `status`; all if there are none
  bool json = false;
  pid_t target = 0;  // for `fault`
  std::vector<std::string> spec_words;
  int timeout_ms = 5000;
};

int show_status(const Request& request);
int inject_fault(const Request& request);

}  // namespace iwarp::tools::live
