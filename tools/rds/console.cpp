#include "tools/rds/console.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools::rds {

namespace {

std::atomic<bool> interrupted{false};

}  // namespace

void catch_interruption() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool is_interrupted() { return interrupted; }

void print_now(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw_error(errno, "cannot write the results");
  }
}

}  // namespace iwarp::tools::rds
