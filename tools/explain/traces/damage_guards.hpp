// libbabeltrace2 2.0 reports most damage as an error, but loops or aborts on some.
#pragma once

#include <csignal>
#include <filesystem>

namespace iwarp::tools {

// Whether the trace's metadata ends inside a packet, where the library would loop for ever.
bool metadata_is_cut_short(const std::filesystem::path& trace);

// While it lives, a failed assertion ends the process with a message that names the trace.
class AbortGuard {
 public:
  explicit AbortGuard(const std::filesystem::path& trace);
  ~AbortGuard() { std::signal(SIGABRT, SIG_DFL); }
  AbortGuard(const AbortGuard&) = delete;
  AbortGuard& operator=(const AbortGuard&) = delete;
};

}  // namespace iwarp::tools
