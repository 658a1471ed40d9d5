#include "tools/rds/launch.hpp"

#include <filesystem>
#include <stdexcept>
#include <string>

#include "tools/common/environment.hpp"
#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/rds/request.hpp"
#include "tools/run/run.hpp"
#include "tools/trace/trace.hpp"

namespace iwarp::tools::rds {
namespace {

int launch_on_hardware(const Arguments& helper, const std::optional<std::string>& trace) {
  const std::string drop_in = std::filesystem::path{kDropInLibrary}.filename();
  if (environment_variable("LD_PRELOAD").find(drop_in) != std::string::npos) {
    throw std::invalid_argument{"--hardware cannot work inside iwarp run, which hides the devices"};
  }
  const std::string directory = trace.value_or(environment_variable(kTraceVariable));
  if (directory.empty() && trace) throw std::invalid_argument{"--trace needs a directory"};
  if (directory.empty()) exec(helper);
  return trace_program({.program = helper, .directory = directory});
}

}  // namespace

int launch_helper(const Arguments& words) {
  const std::optional<Request> request = parse_request(words);
  if (!request) return kExitOk;

  Arguments helper{installed("libexec/iwarp-rds")};
  helper.insert(helper.end(), words.begin(), words.end());
  if (std::holds_alternative<InfoRequest>(request->work)) exec(helper);  // it needs no device
  if (request->hardware) return launch_on_hardware(helper, request->trace_directory);
  return run({.program = helper, .trace_directory = request->trace_directory});
}

}  // namespace iwarp::tools::rds
