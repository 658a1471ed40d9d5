// Owning a file descriptor, and turning errno into an exception.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace iwarp {

[[noreturn]] inline void throw_error(int error, const std::string& what) {
  throw std::system_error{error, std::generic_category(), what};
}

// Passes on a system call's result unless it is a failure.
inline int checked(int result, const char* call) {
  if (result < 0) throw_error(errno, call);
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_{fd} {}
  Descriptor(Descriptor&& other) noexcept : fd_{other.release()} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    Descriptor old{std::exchange(fd_, other.release())};
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

}  // namespace iwarp
