// iwarp inventory: records what the ports should be, and reports every way in which they differ.
#pragma once

#include <string>
#include <vector>

namespace iwarp::tools::inventory {

struct Request {
  std::string file;
  std::string new_file;  // diff's second
  std::string from;      // what create converts
  bool json = false;

  bool fabric = false;
  std::string device;
  int port = 0;
  bool paths = false;

  std::vector<std::string> ignored;
  bool with_volatile = false;
};

// Each prints its result and returns the exit code.
int create(const Request& request);
int show(const Request& request);
int validate(const Request& request);
int diff(const Request& request);
int check(const Request& request);

}  // namespace iwarp::tools::inventory
