// iwarp run: a program on the software device.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "tools/common/child.hpp"
#include "transport/connect/option_table.hpp"

namespace iwarp::tools {

inline constexpr const char* kDropInLibrary = "lib/libiwarp-dropin.so";
inline constexpr const char* kTraceVariable = "IWARP_TRACE";
inline constexpr const char* kTraceMessagesVariable = "IWARP_TRACE_MESSAGES";

// What the command line said. Variables fill in the rest.
struct RunRequest {
  Arguments program;
  std::optional<std::string> trace_directory;
  bool trace_messages = false;
  std::map<const connect::OptionSpec*, std::string> device_options;
};

// Returns an exit code only if the program could not be started.
int run(const RunRequest& request);

}  // namespace iwarp::tools
