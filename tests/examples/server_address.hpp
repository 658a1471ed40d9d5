#pragma once

#include <gtest/gtest.h>

#include "tests/support/process.hpp"

namespace iwarp::test {

// An example server's first line ends with the address that it was given.
inline std::string address_of(const Process& server) {
  EXPECT_TRUE(wait_until([&] { return server.out().ends_with('\n') || !server.running(); }));
  const std::string line = server.out();
  const std::size_t begin = line.rfind(' ') + 1;
  return line.substr(begin, line.size() - begin - 1);
}

}  // namespace iwarp::test
