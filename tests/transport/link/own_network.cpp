#include "tests/transport/link/own_network.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/support/process.hpp"

void iwarp::test::ip(const std::string& commands) {
  const Result result = run({.arguments = {"ip", "-batch", "-"}, .input = commands + "\n"});
  if (!result.succeeded()) throw std::runtime_error{result.err};
}

// A sanitizer may have started a thread, and a process with threads cannot enter a user namespace.
int main(int argc, char** argv) try {
  constexpr const char* kInside = "TEST_HAS_OWN_NETWORK";
  std::vector<const char*> again{"unshare", "-rn"};
  again.insert(again.end(), argv, argv + argc + 1);
  testing::InitGoogleMock(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  if (std::getenv(kInside) == nullptr) {
    setenv(kInside, "1", 1);
    execvp(again.front(), const_cast<char**>(again.data()));
    std::perror("unshare");
    return 1;
  }
  iwarp::test::ip("link set lo up");
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
