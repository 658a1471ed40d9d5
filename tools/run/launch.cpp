#include "tools/run/launch.hpp"

#include "tools/common/errors.hpp"
#include "tools/run/supervise.hpp"

namespace iwarp::tools {
namespace {

// As the shell and env(1) have them.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;

int run_recorded(const Arguments& program, const Tracing& tracing) {
  const Recording recording{tracing.directory, tracing.detail};
  return supervise(program);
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
