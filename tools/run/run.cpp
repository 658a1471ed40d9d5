#include "tools/run/run.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "tools/common/environment.hpp"
#include "tools/common/installation.hpp"
#include "tools/run/launch.hpp"
#include "transport/link/segment/privileges.hpp"

namespace iwarp::tools {
namespace {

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
  const Options options = Options::from_environment();
  connect::validate(options);
  if (options.handshake == Handshake::segment) link::require_segment_privileges();
}

// The variable is not handed down: a run inside this one would start a recording of its own, and
// be missing from ours.
std::string take_variable(const char* name) {
  std::string value = environment_variable(name);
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

}  // namespace

int run(const RunRequest& request) {
  export_device_options(request);
  const std::optional<Tracing> tracing = wanted_tracing(request);
  preload(installed(kDropInLibrary));
  return launch(request.program, tracing);
}

}  // namespace iwarp::tools
