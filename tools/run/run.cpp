#include "tools/run/run.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/record/recording.hpp"
#include "tools/run/supervise.hpp"

namespace iwarp::tools {
namespace {

// As the shell and env(1) have them.
constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;

struct Tracing {
  std::string directory;
  Detail detail;
};

void export_device_options(const RunRequest& request) {
  Options checked_options;
  for (const auto& [option, value] : request.device_options) {
    try {
      option->apply(checked_options, value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument{fmt::format("--{} {}: {}", option->flag, value, error.what())};
    }
    setenv(option->variable, value.c_str(), 1);
  }
  // A bad variable is better reported here than from inside the program.
  Options::from_environment();
}

// The variable is not handed down: a run inside this one would start a recording of its own, and
// be missing from ours.
std::string take_variable(const char* name) {
  const char* found = std::getenv(name);
  std::string value = found != nullptr ? found : "";
  unsetenv(name);
  return value;
}

std::optional<Tracing> wanted_tracing(const RunRequest& request) {
  const std::string directory = request.trace_directory.value_or(take_variable(kTraceVariable));
  const std::string messages = take_variable(kTraceMessagesVariable);
  if (!messages.empty() && messages != "0" && messages != "1") {
    throw std::invalid_argument{
        fmt::format("{}={}: expected 1 or 0", kTraceMessagesVariable, messages)};
  }
  if (directory.empty()) {
    if (request.trace_directory) throw std::invalid_argument{"--trace needs a directory"};
    if (request.trace_messages) throw std::invalid_argument{"--trace-messages needs --trace DIR"};
    return std::nullopt;
  }
  const bool with_messages = request.trace_messages || messages == "1";
  return Tracing{directory, with_messages ? Detail::messages : Detail::connections};
}

int run_recorded(const Arguments& program, const Tracing& tracing) {
  const Recording recording{tracing.directory, tracing.detail};
  return supervise(program);
}

}  // namespace

int run(const RunRequest& request) {
  export_device_options(request);
  const std::optional<Tracing> tracing = wanted_tracing(request);
  preload(installed("lib/libiwarp-dropin.so"));
  try {
    if (tracing) exit_like(run_recorded(request.program, *tracing));
    exec(request.program);
  } catch (const ExecError& error) {
    say(error.what());
    return error.code() == std::errc::no_such_file_or_directory ? kExitNotFound
                                                                : kExitNotExecutable;
  }
}

}  // namespace iwarp::tools
