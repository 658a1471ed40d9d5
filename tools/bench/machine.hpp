#pragma once

#include <optional>
#include <string>

namespace iwarp::tools::bench {

struct Machine {
  std::optional<std::string> cpu;  // not every architecture names it
  int cores;                       // that this process may use
  std::string kernel;
};

Machine this_machine();

}  // namespace iwarp::tools::bench
