#pragma once

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

#include "transport/system/descriptor.hpp"

namespace iwarp::test {

// Runs `body` in a child process, which is killed with this object. The body is given a function by
// which it can say a word to this process.
class ForkedChild {
 public:
  template <typename Body>
  explicit ForkedChild(Body body) {
    std::array<int, 2> ends{};
    checked(::pipe(ends.data()), "pipe");
    from_child_ = Descriptor{ends[0]};
    const Descriptor to_parent{ends[1]};
    pid_ = checked(::fork(), "fork");
    if (pid_ != 0) return;
    body([&](std::uint32_t word) { std::ignore = ::write(to_parent.get(), &word, sizeof word); });
    std::_Exit(0);
  }
  ForkedChild(const ForkedChild&) = delete;
  ForkedChild& operator=(const ForkedChild&) = delete;
  ~ForkedChild() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  std::uint32_t hear() const {
    std::uint32_t word = 0;
    if (::read(from_child_.get(), &word, sizeof word) != sizeof word)
      throw std::runtime_error{"the child said nothing"};
    return word;
  }
  void send(int signal) const { ::kill(pid_, signal); }
  void wait_until(int change) const {
    siginfo_t info;
    checked(::waitid(P_PID, pid_, &info, change | WNOWAIT), "waitid");
  }

 private:
  Descriptor from_child_;
  pid_t pid_;
};

}  // namespace iwarp::test
