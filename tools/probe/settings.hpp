#pragma once

#include <chrono>

namespace iwarp::tools::probe {

struct Settings {
  bool malformed = false;
  // Bounds each wait for the listener.
  std::chrono::milliseconds timeout{5000};
  // Between the pieces of a split request, and between a reply and our first FPDU: the time in
  // which a listener that sends too early gives itself away.
  std::chrono::milliseconds pause{50};
};

}  // namespace iwarp::tools::probe
