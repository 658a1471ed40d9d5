#include "trace/probes/wait_files.hpp"

#include <fcntl.h>
#include <lttng/ust-abi.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace iwarp::trace {
namespace {

int make_wait_file(const char* name, mode_t mode) {
  const int fd = ::shm_open(name, O_RDWR | O_CREAT | O_EXCL, mode);
  if (fd < 0) return errno == EEXIST ? 0 : errno;
  ::fchmod(fd, mode);
  const int error = ::posix_fallocate(fd, 0, ::sysconf(_SC_PAGESIZE));
  if (error != 0) ::shm_unlink(name);
  ::close(fd);
  return error;
}

}  // namespace

// One for the system's daemon and one for the user's, with the modes that LTTng gives them.
int make_wait_files() {
  constexpr int kVersion = LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE;
  char name[64];
  std::snprintf(name, sizeof name, "/lttng-ust-wait-%d", kVersion);
  if (const int error = make_wait_file(name, 0666)) return error;
  std::snprintf(name, sizeof name, "/lttng-ust-wait-%d-%u", kVersion, ::getuid());
  return make_wait_file(name, 0640);
}

}  // namespace iwarp::trace
