// An LTTng recording of the programs that this process starts, and of nothing else.
//
// The work is done by iwarp-recorder, a process of its own, so that the trace is completed and the
// daemon stopped even if this process is killed.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "tools/common/child.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {

enum class Detail { connections, messages };

// Destroying it waits until the trace is complete and nothing of the recording is left running.
class Recording {
 public:
  // Starts recording into a new subdirectory of `directory`, and sets the variables that lead
  // child processes to the recording.
  Recording(const std::filesystem::path& directory, Detail detail);

  const std::filesystem::path& trace() const { return trace_; }

  // For a forked child that outlasts the command, and exits afterwards. Closes its other
  // descriptors, and has the recorder do so, since somebody may be waiting for the end of a pipe.
  void detach_until(const std::function<void()>& all_have_ended) const;

 private:
  std::filesystem::path trace_;
  std::optional<Child> recorder_;
  Descriptor control_socket_;  // after recorder_: it must close before the recorder is waited for
};

}  // namespace iwarp::tools
