#include "transport/link/descriptor_room.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>

namespace iwarp::link {

constexpr int kManyDescriptors = FD_SETSIZE / 2;

Descriptor out_of_the_way(Descriptor fd) {
  if (fd.get() < kManyDescriptors) return fd;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
  Descriptor moved{fd.get() < FD_SETSIZE ? ::fcntl(fd.get(), F_DUPFD_CLOEXEC, FD_SETSIZE) : -1};
  return moved ? std::move(moved) : std::move(fd);
}

std::size_t descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur > kManyDescriptors ? limit.rlim_max : limit.rlim_cur;
}

}  // namespace iwarp::link
