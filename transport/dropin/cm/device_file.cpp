// Stands in for /dev/infiniband/rdma_cm by interposing open, stat, fstat, write and close.
//
// Every other file of the program passes through here too, also from signal handlers, so telling
// that a descriptor is not ours takes no lock. Nothing is noexcept, since cancellation unwinds.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstring>
#include <fstream>

#include "trace/probes/loader.hpp"
#include "transport/dropin/cm/commands.hpp"
#include "transport/dropin/front.hpp"
#include "transport/dropin/libc/next.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::dropin {
namespace {

using Open = int(const char*, int, ...);
constinit Next<Open> next_open{"open"};
constinit Next<Open> next_open64{"open64"};
constinit Next<int(const char*, int)> next_fortified_open{"__open_2"};
constinit Next<int(const char*, int)> next_fortified_open64{"__open64_2"};
constinit Next<int(const char*, struct stat*)> next_stat{"stat"};
constinit Next<int(const char*, struct stat64*)> next_stat64{"stat64"};
constinit Next<int(int, struct stat*)> next_fstat{"fstat"};
constinit Next<int(int, struct stat64*)> next_fstat64{"fstat64"};
constinit Next<ssize_t(int, const void*, std::size_t)> next_write{"write"};
constinit Next<int(int)> next_close{"close"};

// Linux's default ceiling for descriptors. Untouched pages of the table cost nothing.
std::array<bool, std::size_t{1} << 20> channel_descriptors;
// A child of vfork() shares this memory, and must leave it alone when it closes its descriptors.
constinit std::atomic<pid_t> owner{0};

// dlsym() is not safe in a signal handler, so it is done before there can be one.
[[gnu::constructor]] void prepare() {
  next_open.get();
  next_open64.get();
  next_fortified_open.get();
  next_fortified_open64.get();
  next_stat.get();
  next_stat64.get();
  next_fstat.get();
  next_fstat64.get();
  next_write.get();
  next_close.get();
  owner = ::getpid();
  ::pthread_atfork(nullptr, nullptr, [] { owner = ::getpid(); });
}

bool is_channel(int fd) {
  return static_cast<std::size_t>(fd) < channel_descriptors.size() &&
         std::atomic_ref{channel_descriptors[fd]}.load(std::memory_order_acquire);
}

// Every eventfd has the same inode.
constinit std::atomic<ino_t> channel_inode{0};
constinit std::atomic<dev_t> channel_device{0};

void forget_channel(int fd) {
  if (owner != ::getpid()) return;
  error_of([fd] { close_channel(fd); });
  std::atomic_ref{channel_descriptors[fd]}.store(false);
}

// close_range() or dup2() may have put another file in a channel's place.
bool is_still_channel(int fd) {
  if (!is_channel(fd)) return false;
  struct stat status{};
  if (next_fstat.get()(fd, &status) == 0 && status.st_ino == channel_inode &&
      status.st_dev == channel_device)
    return true;
  forget_channel(fd);
  return false;
}

// The C library declares that the path is never null, but lets a null one fail with EFAULT.
bool is_device_path(const char* declared_not_null) {
  const char* volatile path = declared_not_null;
  return path != nullptr && std::strcmp(path, "/dev/infiniband/rdma_cm") == 0;
}

int open_device() {
  int fd = -1;
  error_of([&] {
    const int opened = open_channel();
    if (static_cast<std::size_t>(opened) >= channel_descriptors.size()) {
      close_channel(opened);
      next_close.get()(opened);
      throw_error(EMFILE, "too many descriptors");
    }
    struct stat status{};
    next_fstat.get()(opened, &status);
    channel_inode = status.st_ino;
    channel_device = status.st_dev;
    std::atomic_ref{channel_descriptors[opened]}.store(true);
    fd = opened;
  });
  return fd;
}

int open_file(Next<Open>& next, const char* path, int flags, std::va_list more) {
  if (is_device_path(path)) return open_device();
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return next.get()(path, flags, has_mode ? va_arg(more, mode_t) : 0);
}

// If the kernel has the real device, librdmacm has learnt its number and insists on it.
dev_t real_device_number() {
  const CancellationOff off;
  unsigned major_number = 0;
  unsigned minor_number = 0;
  char colon = 0;
  std::ifstream{"/sys/class/misc/rdma_cm/dev"} >> major_number >> colon >> minor_number;
  return makedev(major_number, minor_number);
}

template <typename Status>
void describe_device(Status& status) {
  static const dev_t number = real_device_number();
  status.st_mode = S_IFCHR | DEFFILEMODE;
  status.st_rdev = number;
}

template <typename Status>
int stat_path(Next<int(const char*, Status*)>& next, const char* path, Status* status) {
  if (!is_device_path(path)) return next.get()(path, status);
  // Another character device gives the owner, the times and the rest.
  const int result = next.get()("/dev/null", status);
  if (result == 0) describe_device(*status);
  return result;
}

template <typename Status>
int stat_file(Next<int(int, Status*)>& next, int fd, Status* status) {
  const int result = next.get()(fd, status);
  if (result == 0 && is_still_channel(fd)) describe_device(*status);
  return result;
}

}  // namespace

IWARP_EXPORT int open(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const int fd = open_file(next_open, path, flags, more);
  va_end(more);
  return fd;
}

IWARP_EXPORT int open64(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const int fd = open_file(next_open64, path, flags, more);
  va_end(more);
  return fd;
}

IWARP_EXPORT int stat(const char* path, struct stat* status) noexcept {
  return stat_path(next_stat, path, status);
}

IWARP_EXPORT int stat64(const char* path, struct stat64* status) noexcept {
  return stat_path(next_stat64, path, status);
}

IWARP_EXPORT int fstat(int fd, struct stat* status) noexcept {
  return stat_file(next_fstat, fd, status);
}

IWARP_EXPORT int fstat64(int fd, struct stat64* status) noexcept {
  return stat_file(next_fstat64, fd, status);
}

// NOLINTBEGIN(readability-identifier-naming)
// What open() without a mode can become under _FORTIFY_SOURCE.
IWARP_EXPORT int __open_2(const char* path, int flags) {
  return is_device_path(path) ? open_device() : next_fortified_open.get()(path, flags);
}

IWARP_EXPORT int __open64_2(const char* path, int flags) {
  return is_device_path(path) ? open_device() : next_fortified_open64.get()(path, flags);
}

// What stat() and fstat() became in code that was built before glibc 2.33. ThreadSanitizer still
// calls these.
IWARP_EXPORT int __xstat(int /*version*/, const char* path, struct stat* status) noexcept {
  return stat_path(next_stat, path, status);
}

IWARP_EXPORT int __xstat64(int /*version*/, const char* path, struct stat64* status) noexcept {
  return stat_path(next_stat64, path, status);
}

IWARP_EXPORT int __fxstat(int /*version*/, int fd, struct stat* status) noexcept {
  return stat_file(next_fstat, fd, status);
}

IWARP_EXPORT int __fxstat64(int /*version*/, int fd, struct stat64* status) noexcept {
  return stat_file(next_fstat64, fd, status);
}
// NOLINTEND(readability-identifier-naming)

IWARP_EXPORT ssize_t write(int fd, const void* data, std::size_t size) {
  const Bytes bytes{static_cast<const std::byte*>(data), size};
  // No command is as short as what is written to an eventfd of the program's own. A well-formed one
  // saves asking the kernel what the descriptor is.
  if (size <= sizeof(std::uint64_t) || !is_channel(fd) ||
      !(is_command(bytes) || is_still_channel(fd))) {
    return next_write.get()(fd, data, size);
  }
  const int error = run_command(fd, bytes);
  if (error == 0) return static_cast<ssize_t>(size);
  errno = error;
  return -1;
}

#ifdef __SANITIZE_THREAD__
extern "C" void __sanitizer_syscall_pre_impl_close(long fd);
#endif

IWARP_EXPORT int close(int fd) {
  if (descriptor_table::is_off_limits(fd)) {
    errno = EBADF;  // as far as the program knows, it is not open
    return -1;
  }
#ifdef __SANITIZE_THREAD__
  __sanitizer_syscall_pre_impl_close(fd);  // this library's own calls do not pass TSan's stand-in
#endif
  if (trace::is_lttngs_descriptor(fd)) {
    errno = EBADF;
    return -1;
  }
  if (is_channel(fd)) forget_channel(fd);
  descriptor_table::give_up(fd);
  return next_close.get()(fd);
}

}  // namespace iwarp::dropin
