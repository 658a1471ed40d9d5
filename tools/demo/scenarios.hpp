// The connections that the demo makes, each from Debian's unmodified rping.
#pragma once

#include <span>
#include <string_view>

#include "tools/common/loopback_port.hpp"

namespace iwarp::tools {

struct Scenario {
  std::string_view title;
  std::string_view outcome;  // what explain should find
  // Returns when its programs have ended. Throws if one does not behave.
  void (*run)(const LoopbackPort& port);
};

std::span<const Scenario> scenarios();

}  // namespace iwarp::tools
