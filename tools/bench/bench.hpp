// iwarp bench: the software device against raw TCP and its rivals, on this machine.
#pragma once

#include <string>
#include <vector>

namespace iwarp::tools::bench {

struct Request {
  bool json = false;
  int rounds = 5;
  std::vector<std::string> only;  // names of rows; all if empty
};

// Returns the exit code.
int run(const Request& request);

}  // namespace iwarp::tools::bench
