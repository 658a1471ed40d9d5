// iwarp-bench-starts: how much longer `true` takes with what is preloaded here than without.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

#include "tools/bench/peer/works.hpp"
#include "tools/common/errors.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kStarts = 300;

void run_true(char** environment) {
  std::string name = "true";
  char* arguments[] = {name.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, name.c_str(), nullptr, nullptr, arguments, environment) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error{"cannot run true"};
  }
}

double median_extra_seconds() {
  std::vector<char*> plain;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view{*entry}.starts_with("LD_PRELOAD=")) plain.push_back(*entry);
  }
  plain.push_back(nullptr);
  std::vector<double> extras(kStarts);
  for (double& extra : extras) {
    extra = seconds_taken([] { run_true(environ); });
    extra -= seconds_taken([&] { run_true(plain.data()); });
  }
  return median_of(std::move(extras));
}

}  // namespace
}  // namespace iwarp::tools::bench

int main() {
  using namespace iwarp::tools;
  try {
    bench::print_reading("extra", bench::median_extra_seconds() * 1e3);
    return kExitOk;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
