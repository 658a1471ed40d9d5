// Starting other programs.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace iwarp::tools {

using Arguments = std::vector<std::string>;

class ExecError : public std::system_error {
 public:
  ExecError(int error, const std::string& program)
      : system_error{error, std::generic_category(), "cannot run " + program} {}
};

// Replaces this process, or throws ExecError.
[[noreturn]] void exec(const Arguments& arguments);

struct Launch {
  Arguments arguments;
  // Descriptors for the standard streams. Inherited if negative.
  int input = -1;
  int output = -1;
  int errors = -1;
  // What the child is sent if it is still running when its Child object or this process ends.
  int orphan_signal = SIGKILL;
  // Runs in the child, just before exec.
  std::function<void()> prepare;
};

class Child {
 public:
  // Throws ExecError.
  explicit Child(const Launch& launch);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t pid() const { return pid_; }
  void send(int signal) const;
  // The wait status, once it has ended.
  std::optional<int> poll();
  int wait();

 private:
  void reap(int options);

  pid_t pid_;
  int orphan_signal_;
  std::optional<int> status_;
};

}  // namespace iwarp::tools
