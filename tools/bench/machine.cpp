#include "tools/bench/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <fstream>

namespace iwarp::tools::bench {
namespace {

std::optional<std::string> cpu_model() {
  std::ifstream lines{"/proc/cpuinfo"};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return std::nullopt;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : get_nprocs();
}

}  // namespace

Machine this_machine() {
  utsname system{};
  uname(&system);
  return {cpu_model(), usable_cores(),
          fmt::format("{} {} {}", system.sysname, system.release, system.machine)};
}

}  // namespace iwarp::tools::bench
