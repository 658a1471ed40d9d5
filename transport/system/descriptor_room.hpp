// Which numbers our lasting descriptors take.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>

#include "transport/system/descriptor.hpp"

namespace iwarp {

inline constexpr int kManyDescriptors = FD_SETSIZE / 2;

// A connection on an adapter takes no descriptor, so programs do not expect to need one for each,
// and they dup2() onto low numbers without asking. So ours start at half of the usual 1024. Once
// the program has got that far too they start above, and leave it the numbers that select() can
// take. The soft limit is raised when they need more.
inline Descriptor out_of_the_way(Descriptor fd) {
  const int lowest = fd.get() < kManyDescriptors ? kManyDescriptors : FD_SETSIZE;
  const auto duplicate = [&] { return Descriptor{::fcntl(fd.get(), F_DUPFD_CLOEXEC, lowest)}; };
  if (Descriptor moved = fd.get() < FD_SETSIZE ? duplicate() : Descriptor{}) return moved;

  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur <= kManyDescriptors || limit.rlim_cur == limit.rlim_max) return fd;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  Descriptor moved = fd.get() < FD_SETSIZE ? duplicate() : Descriptor{};
  return moved ? std::move(moved) : std::move(fd);
}

// For the result of the call that makes one.
inline Descriptor lasting_descriptor(int result, const char* call) {
  return out_of_the_way(Descriptor{checked(result, call)});
}

}  // namespace iwarp
