// Keeps LTTng's descriptors from a program that closes all it can think of.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>

#include "trace/passthrough/forwarding.hpp"
#include "trace/probes/loader.hpp"

namespace iwarp::trace::passthrough {
namespace {

constinit std::atomic<int (*)(int)> next_close{nullptr};

// dlsym() is not safe in a signal handler, so it is done before there can be one.
[[gnu::constructor]] void find_next_close() {
  next_close = reinterpret_cast<int (*)(int)>(::dlsym(RTLD_NEXT, "close"));
}

}  // namespace

IWARP_EXPORT int close(int fd) {
  if (next_close == nullptr) find_next_close();  // for another library's constructor
  if (!is_lttngs_descriptor(fd)) return next_close.load()(fd);
  errno = EBADF;
  return -1;
}

}  // namespace iwarp::trace::passthrough
