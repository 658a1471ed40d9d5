// Child processes with captured output and a time limit.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "tests/support/wait.hpp"

namespace iwarp::test {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct Command {
  Arguments arguments;                             // the first is looked up in PATH
  std::map<std::string, std::string> environment;  // on top of the test's own
  std::string input;
  std::filesystem::path directory;  // the test's own if empty
};

struct Result {
  int exit_code = -1;  // -1 unless it exited by itself
  int signal = 0;      // what killed it
  bool timed_out = false;
  std::string out;
  std::string err;

  bool succeeded() const { return exit_code == 0; }
};

// For failure messages: `ASSERT_TRUE(result.succeeded()) << result;`
std::ostream& operator<<(std::ostream& stream, const Result& result);

// Leads a process group of its own, which is ended with this object.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool running() const;
  // What it has printed so far.
  std::string out() const;
  std::string err() const;

  void send(int signal) const;
  // Ends the process group if the time runs out.
  Result wait(std::chrono::milliseconds limit = kPatience);

 private:
  void end_group() const;

  int out_;
  int err_;
  pid_t pid_ = -1;
};

Result run(const Command& command, std::chrono::milliseconds limit = kPatience);

}  // namespace iwarp::test
