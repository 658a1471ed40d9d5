// iwarp probe: what a listener supports, and where it departs from the RFCs.
#pragma once

#include <string>

#include "tools/probe/settings.hpp"

namespace iwarp::tools::probe {

struct Report;

// Throws if the address is bad, or no iWARP listener answers there.
Report survey(const std::string& address, const Settings& settings);

struct Request {
  std::string address;
  Settings settings;
  bool json = false;
};

// Prints the report and returns the exit code.
int run(const Request& request);

}  // namespace iwarp::tools::probe
