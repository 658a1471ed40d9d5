// Which numbers our lasting descriptors take.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>

#include "transport/system/descriptor.hpp"

#ifdef __SANITIZE_THREAD__
extern "C" int __interceptor_dup2(int source, int target);
#endif

namespace iwarp {

inline constexpr int kManyDescriptors = FD_SETSIZE / 2;

// Empty if no number is free from `lowest` on.
inline Descriptor duplicate_from(int lowest, const Descriptor& fd) {
  Descriptor copy{::fcntl(fd.get(), F_DUPFD_CLOEXEC, lowest)};
#ifdef __SANITIZE_THREAD__
  // TSan does not follow fcntl(), and would miss the order that an epoll set gives.
  if (copy) ::fcntl(__interceptor_dup2(fd.get(), copy.get()), F_SETFD, FD_CLOEXEC);
#endif
  return copy;
}

// A connection on an adapter takes no descriptor, so programs do not expect to need one for each,
// and they dup2() onto low numbers without asking. So ours start at half of the usual 1024. Once
// the program has got that far too they start above, and leave it the numbers that select() can
// take. The soft limit is raised when they need more.
inline Descriptor at_high_number(Descriptor fd) {
  const int lowest = fd.get() < kManyDescriptors ? kManyDescriptors : FD_SETSIZE;
  const auto duplicate = [&] {
    return fd.get() < lowest ? duplicate_from(lowest, fd) : Descriptor{};
  };
  if (Descriptor moved = duplicate()) return moved;

  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur <= kManyDescriptors || limit.rlim_cur == limit.rlim_max) return fd;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  Descriptor moved = duplicate();
  return moved ? std::move(moved) : std::move(fd);
}

// For the result of the call that makes one.
inline Descriptor lasting_descriptor(int result, const char* call) {
  return at_high_number(Descriptor{checked(result, call)});
}

}  // namespace iwarp
