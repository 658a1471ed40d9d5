// Keeps LTTng's descriptors from a program that closes all it can think of.
#include <unistd.h>

#include "trace/next_symbol.hpp"
#include "trace/passthrough/forwarding.hpp"
#include "trace/probes/loader.hpp"

namespace iwarp::trace::passthrough {
namespace {

constinit Next<int(int)> next_close{"close"};

// dlsym() is not safe in a signal handler, so it is done before there can be one.
[[gnu::constructor]] void find_next_close() { next_close.get(); }

}  // namespace

IWARP_EXPORT int close(int fd) {
  if (!is_lttngs_descriptor(fd)) return next_close(fd);
  errno = EBADF;
  return -1;
}

}  // namespace iwarp::trace::passthrough
