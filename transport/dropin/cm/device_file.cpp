// Stands in for /dev/infiniband/rdma_cm by interposing write and close. sysfs/ gives it its path.
//
// Every other file of the program passes through here too, also from signal handlers, so telling
// that a descriptor is not ours takes no lock. Nothing is noexcept, since cancellation unwinds.

#include "transport/dropin/cm/device_file.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <array>
#include <atomic>
#include <fstream>

#include "trace/probes/loader.hpp"
#include "transport/dropin/cm/commands.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::dropin {
namespace {

constinit Next<ssize_t(int, const void*, std::size_t)> next_write{"write"};
constinit Next<int(int)> next_close{"close"};

// Linux's default ceiling for descriptors. Untouched pages of the table cost nothing.
std::array<bool, std::size_t{1} << 20> channel_descriptors;

// dlsym() is not safe in a signal handler, so it is done before there can be one.
[[gnu::constructor]] void prepare() {
  next_write.get();
  next_close.get();
}

bool is_channel(int fd) {
  return static_cast<std::size_t>(fd) < channel_descriptors.size() &&
         std::atomic_ref{channel_descriptors[fd]}.load(std::memory_order_acquire);
}

// Every eventfd has the same inode.
constinit std::atomic<ino_t> channel_inode{0};
constinit std::atomic<dev_t> channel_device{0};

void forget_channel(int fd) {
  if (!descriptor_table::is_this_processes()) return;
  error_of([fd] { close_channel(fd); });
  std::atomic_ref{channel_descriptors[fd]}.store(false);
}

}  // namespace

// close_range() or dup2() may have put another file in a channel's place.
bool is_still_channel(int fd) {
  if (!is_channel(fd)) return false;
  struct stat64 status{};
  if (IWARP_NEXT(fstat64)(fd, &status) == 0 && status.st_ino == channel_inode &&
      status.st_dev == channel_device)
    return true;
  forget_channel(fd);
  return false;
}

int open_cm_device() {
  const int opened = open_channel();
  if (static_cast<std::size_t>(opened) >= channel_descriptors.size()) {
    close_channel(opened);
    next_close.get()(opened);
    throw_error(EMFILE, "too many descriptors");
  }
  struct stat64 status{};
  IWARP_NEXT(fstat64)(opened, &status);
  channel_inode = status.st_ino;
  channel_device = status.st_dev;
  std::atomic_ref{channel_descriptors[opened]}.store(true);
  return opened;
}

// If the kernel has the real device, librdmacm has learnt its number and insists on it.
dev_t cm_device_number() {
  static const dev_t number = [] {
    const CancellationOff off;
    unsigned major_number = 0;
    unsigned minor_number = 0;
    char colon = 0;
    std::ifstream{"/sys/class/misc/rdma_cm/dev"} >> major_number >> colon >> minor_number;
    return makedev(major_number, minor_number);
  }();
  return number;
}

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

IWARP_EXPORT int close(int fd) {
  if (descriptor_table::is_off_limits(fd)) {
    errno = EBADF;  // as far as the program knows, it is not open
    return -1;
  }
  tell_sanitizer_of_close(fd);
  if (trace::is_lttngs_descriptor(fd)) {
    errno = EBADF;
    return -1;
  }
  if (is_channel(fd)) forget_channel(fd);
  descriptor_table::give_up(fd);
  return next_close.get()(fd);
}

}  // namespace iwarp::dropin
