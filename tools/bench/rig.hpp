// Runs the measuring programs, each with a time limit, and leaves nothing of them behind.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <string>

#include "tools/common/child.hpp"

namespace iwarp::tools::bench {

// While it exists, a signal that would end the process makes the run in progress throw. The signal
// takes effect when the rig is destroyed, after the cleaning up.
class Rig {
 public:
  // An argument that stands for a free port of 127.0.0.1.
  static constexpr const char* kPort = "PORT";

  struct Printed {
    std::string server;
    std::string client;
  };

  explicit Rig(std::chrono::milliseconds time_limit = std::chrono::seconds{60});
  ~Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  // Both return what was printed, and throw if a program fails or outlasts the time limit.
  std::string run(const Arguments& program);
  // Starts the client once the server listens.
  Printed run_pair(Arguments server, Arguments client);

  // Empty at each call.
  const std::filesystem::path& fresh_directory();

 private:
  class Job;
  using Clock = std::chrono::steady_clock;

  // Sleeps until a child ends, at the latest until `deadline`. Returns false once that has passed.
  bool doze(Clock::time_point deadline) const;
  void remove_directory();

  std::chrono::milliseconds time_limit_;
  sigset_t held_{};
  sigset_t original_mask_{};
  std::filesystem::path directory_;
};

}  // namespace iwarp::tools::bench
