#include "tools/run/launch.hpp"

#include <fmt/format.h>

#include "tools/common/errors.hpp"
#include "tools/run/supervise.hpp"

namespace iwarp::tools {
namespace {

// As the shell and env(1) have them.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;

int run_recorded(const Arguments& program, const Tracing& tracing) {
  Recording recording{tracing.directory, tracing.detail};
  const auto [wait_status, keeper] = supervise(program, recording);
  if (!keeper) return wait_status;
  say(fmt::format(
      "processes outlive the program, and are recorded until they end or until `kill {}`",
      *keeper));
  exit_like(wait_status);  // without waiting for the recording
}

}  // namespace

int launch(const Arguments& program, const std::optional<Tracing>& tracing) {
  try {
    if (tracing) exit_like(run_recorded(program, *tracing));
    exec(program);
  } catch (const ExecError& error) {
    say(error.what());
    return error.code() == std::errc::no_such_file_or_directory ? kExitNotFound
                                                                : kExitNotExecutable;
  }
}

}  // namespace iwarp::tools
