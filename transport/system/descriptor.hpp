// Owning a file descriptor, and turning errno into an exception.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "transport/system/descriptor_table.hpp"

#ifdef __SANITIZE_THREAD__
extern "C" void __sanitizer_syscall_pre_impl_close(long fd);
#endif

namespace iwarp {

// For a close that does not pass TSan's interceptor.
inline void tell_sanitizer_of_close([[maybe_unused]] int fd) {
#ifdef __SANITIZE_THREAD__
  __sanitizer_syscall_pre_impl_close(fd);
#endif
}

[[noreturn]] inline void throw_error(int error, const std::string& what) {
  throw std::system_error{error, std::generic_category(), what};
}

// So that a caller on the data path has no string to build.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(int error, const char* what) {
  throw std::system_error{error, std::generic_category(), what};
}

// Passes on a system call's result unless it is a failure.
inline int checked(int result, const char* call) {
  if (result < 0) throw_error(errno, call);
  return result;
}

// It becomes empty if the number is given up to the program: see descriptor_table.hpp.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_{fd}, ticket_{descriptor_table::enter(fd)} {}
  Descriptor(Descriptor&& other) noexcept
      : fd_{std::exchange(other.fd_, -1)}, ticket_{other.ticket_} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    Descriptor old{std::move(other)};
    std::swap(fd_, old.fd_);
    std::swap(ticket_, old.ticket_);
    return *this;
  }
  // The interposed close() takes five system calls to learn that a descriptor is not LTTng's.
  ~Descriptor() {
    const int fd = release();
    if (fd < 0) return;
    tell_sanitizer_of_close(fd);
    ::syscall(SYS_close, fd);
  }

  int get() const { return descriptor_table::is_held(fd_, ticket_) ? fd_ : -1; }
  int release() {
    const int fd = get();
    descriptor_table::leave(fd);
    fd_ = -1;
    return fd;
  }
  explicit operator bool() const { return get() >= 0; }
  // For one whose number the program is told.
  void show() const { descriptor_table::show(get()); }

 private:
  int fd_ = -1;
  descriptor_table::Ticket ticket_ = 0;
};

}  // namespace iwarp
