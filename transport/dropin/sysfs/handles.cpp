#include "transport/dropin/sysfs/handles.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <atomic>
#include <cstdlib>

#include "transport/dropin/libc/next.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::dropin::sysfs {
namespace {

// Never cleared, since a child of vfork() shares it and has a working directory of its own.
constinit std::atomic<bool> may_be_in_tree{false};

// Unlike stat(), this cannot wait for a file server. Only a removed directory has no name.
[[gnu::constructor]] void look_at_working_directory() {
  const int error = errno;
  char name = 0;
  if (::syscall(SYS_getcwd, &name, sizeof name) < 0 && errno == ENOENT) may_be_in_tree = true;
  errno = error;
}

void mark(int fd, const File& file) {
  const timespec changed{static_cast<time_t>(file.number), kMarkedNanoseconds};
  checked(::futimens(fd, std::array{changed, changed}.data()), "futimens");
  checked(::fchmod(fd, kMarkedPermissions), "fchmod");
}

void check_flags(const File& file, int flags) {
  if ((flags & O_DIRECTORY) != 0 && !S_ISDIR(file.mode)) throw_error(ENOTDIR, file.path);
  if ((flags & O_PATH) != 0) return;
  if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) throw_error(EEXIST, file.path);
  if (S_ISLNK(file.mode)) throw_error(ELOOP, file.path);
  if ((flags & O_ACCMODE) == O_RDONLY) return;
  if (S_ISDIR(file.mode)) throw_error(EISDIR, file.path);
  require_access(file, W_OK);
}

}  // namespace

std::uint64_t number_behind(int fd) {
  if (fd == AT_FDCWD && !may_be_in_tree.load(std::memory_order_relaxed)) return 0;
  const int error = errno;
  struct stat64 status{};
  IWARP_NEXT(fstatat64)(fd, "", &status, AT_EMPTY_PATH);
  errno = error;
  return number_in(status.st_mode, status.st_mtim);
}

int open_file(const File& file, int flags) {
  check_flags(file, flags);
  if (file.open_device != nullptr && (flags & O_PATH) == 0) return file.open_device();
  const std::string text = S_ISREG(file.mode) ? file.text() : "";
  const unsigned on_exec = (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0;
  Descriptor handle{
      checked(::memfd_create(file.path.c_str(), MFD_ALLOW_SEALING | on_exec), "memfd_create")};
  checked(static_cast<int>(::pwrite(handle.get(), text.data(), text.size(), 0)), "pwrite");
  checked(::fcntl(handle.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK), "fcntl");
  mark(handle.get(), file);
  return handle.release();
}

void enter_directory(const File& directory) {
  if (!S_ISDIR(directory.mode)) throw_error(ENOTDIR, directory.path);
  const SignalsBlocked until_it_is_removed;
  std::string path = "/dev/shm/iwarp-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) throw_error(errno, "mkdtemp");
  const Descriptor handle{IWARP_NEXT(open)(path.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  const int error = errno;
  ::rmdir(path.c_str());
  if (!handle) throw_error(error, path);
  may_be_in_tree = true;
  checked(IWARP_NEXT(fchdir)(handle.get()), "fchdir");
  mark(handle.get(), directory);  // which takes away the right to enter
}

void require_access(const File& file, int wanted) {
  static_assert(R_OK == S_IROTH && W_OK == S_IWOTH && X_OK == S_IXOTH);
  if ((wanted & ~S_IRWXO) != 0) throw_error(EINVAL, "an unknown kind of access");
  if ((wanted & ~file.mode) != 0) throw_error(EACCES, file.path);
}

struct stat64 status_of(const File& file) {
  constexpr int kPage = 4096;  // what sysfs gives as the size of every attribute
  constexpr unsigned kLastMinor = 0xFFFFF;
  // It gives the owner and the times.
  struct stat64 status{};
  IWARP_NEXT(fstatat64)(AT_FDCWD, "/dev/null", &status, 0);
  status.st_dev = makedev(0, kLastMinor);
  status.st_ino = file.number;
  status.st_mode = file.mode;
  status.st_nlink = 1;  // for a directory: its subdirectories are not counted
  status.st_rdev = file.device_number != nullptr ? file.device_number() : 0;
  status.st_size = S_ISREG(file.mode) ? kPage : 0;
  status.st_blksize = kPage;
  return status;
}

}  // namespace iwarp::dropin::sysfs
