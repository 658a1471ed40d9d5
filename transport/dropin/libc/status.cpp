// Interposes the calls that describe a file: its status, its rights, its extended attributes and
// its file system.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "transport/dropin/cm/device_file.hpp"
#include "transport/dropin/libc/route.hpp"

namespace iwarp::dropin {
namespace {

template <typename Status>
int describe(const File& file, Status* out) {
  const struct stat64 status = sysfs::status_of(file);
  *out = {};
  out->st_dev = status.st_dev;
  out->st_ino = status.st_ino;
  out->st_mode = status.st_mode;
  out->st_nlink = status.st_nlink;
  out->st_uid = status.st_uid;
  out->st_gid = status.st_gid;
  out->st_rdev = status.st_rdev;
  out->st_size = status.st_size;
  out->st_blksize = status.st_blksize;
  out->st_atim = out->st_mtim = out->st_ctim = status.st_mtim;
  return 0;
}

int describe(const File& file, struct statx* out) {
  const struct stat64 status = sysfs::status_of(file);
  const statx_timestamp time{status.st_mtim.tv_sec,
                             static_cast<std::uint32_t>(status.st_mtim.tv_nsec)};
  *out = {.stx_mask = STATX_BASIC_STATS,
          .stx_blksize = static_cast<std::uint32_t>(status.st_blksize),
          .stx_nlink = static_cast<std::uint32_t>(status.st_nlink),
          .stx_uid = status.st_uid,
          .stx_gid = status.st_gid,
          .stx_mode = static_cast<std::uint16_t>(status.st_mode),
          .stx_ino = status.st_ino,
          .stx_size = static_cast<std::uint64_t>(status.st_size),
          .stx_atime = time,
          .stx_ctime = time,
          .stx_mtime = time,
          .stx_rdev_major = major(status.st_rdev),
          .stx_rdev_minor = minor(status.st_rdev),
          .stx_dev_major = major(status.st_dev),
          .stx_dev_minor = minor(status.st_dev)};
  return 0;
}

template <typename Status>
std::uint64_t number_in(const Status& status) {
  return sysfs::number_in(status.st_mode, status.st_mtim);
}
std::uint64_t number_in(const struct statx& status) {
  return sysfs::number_in(status.stx_mode, status.stx_mtime);
}

auto& size_in(auto& status) { return status.st_size; }
auto& size_in(struct statx& status) { return status.stx_size; }

// `result` and `status` are the kernel's answer about a descriptor.
template <typename Status>
int describe_if_ours(int fd, int result, Status* status) {
  if (result != 0) return result;
  if (const std::uint64_t number = number_in(*status)) {
    const auto size = size_in(*status);
    const int error = errno;
    error_of([&] { describe(sysfs::file_with_number(number), status); });
    errno = error;            // a file that has gone stays open
    size_in(*status) = size;  // cp would take the rest of a page for a hole
  } else if (is_still_channel(fd)) {
    return or_failure([&] {
      return describe(std::get<File>(sysfs::resolve("/", kCmDevicePath, LastLink::target)), status);
    });
  }
  return 0;
}

int describing(const Path& path, auto* status, auto real) {
  if (path.text == nullptr || *path.text == '\0')  // with AT_EMPTY_PATH
    return describe_if_ours(path.directory, real(path.text), status);
  return route(path, real, [status](const File& file) { return describe(file, status); });
}

int stat_with(auto* next, const Path& path, auto* status) {
  return describing(path, status, [=](const char* real) { return next(real, status); });
}

int stat_at_with(auto* next, int directory, const char* path, auto* status, int flags) {
  return describing({directory, path, last_link_for(flags)}, status,
                    [=](const char* real) { return next(directory, real, status, flags); });
}

int checking_access(const Path& path, int wanted, auto real) {
  return route(path, real, [wanted](const File& file) {
    sysfs::require_access(file, wanted);
    return 0;
  });
}

int access_with(auto* next, const char* path, int wanted) {
  return checking_access(path, wanted, [=](const char* real) { return next(real, wanted); });
}

ssize_t get_attribute_with(auto* next, const Path& path, auto... rest) {
  return route(
      path, [=](const char* real) { return next(real, rest...); },
      [](const File& file) -> ssize_t { throw_error(ENODATA, file.path); });
}

ssize_t list_attributes_with(auto* next, const Path& path, auto... rest) {
  return route(
      path, [=](const char* real) { return next(real, rest...); },
      [](const File& /*file*/) { return 0; });
}

// That of /sys or /dev.
int file_system_with(auto* next, const char* path, auto* out) {
  const auto real = [=](const char* real_path) { return next(real_path, out); };
  return route(path, real, [=](const File& file) {
    return checked(real(file.path.substr(0, file.path.find('/', 1)).c_str()), "statfs");
  });
}

}  // namespace

IWARP_EXPORT int stat(const char* path, struct stat* status) noexcept {
  return stat_with(IWARP_NEXT(stat), path, status);
}

IWARP_EXPORT int lstat(const char* path, struct stat* status) noexcept {
  return stat_with(IWARP_NEXT(lstat), {path, LastLink::itself}, status);
}

IWARP_EXPORT int fstat(int fd, struct stat* status) noexcept {
  return describe_if_ours(fd, IWARP_NEXT(fstat)(fd, status), status);
}

IWARP_EXPORT int fstatat(int directory, const char* path, struct stat* status, int flags) noexcept {
  return stat_at_with(IWARP_NEXT(fstatat), directory, path, status, flags);
}

IWARP_EXPORT int statfs(const char* path, struct statfs* out) noexcept {
  return file_system_with(IWARP_NEXT(statfs), path, out);
}

IWARP_EXPORT int statvfs(const char* path, struct statvfs* out) noexcept {
  return file_system_with(IWARP_NEXT(statvfs), path, out);
}

IWARP_EXPORT int stat64(const char* path, struct stat64* status) noexcept {
  return stat_with(IWARP_NEXT(stat64), path, status);
}

IWARP_EXPORT int lstat64(const char* path, struct stat64* status) noexcept {
  return stat_with(IWARP_NEXT(lstat64), {path, LastLink::itself}, status);
}

IWARP_EXPORT int fstat64(int fd, struct stat64* status) noexcept {
  return describe_if_ours(fd, IWARP_NEXT(fstat64)(fd, status), status);
}

IWARP_EXPORT int fstatat64(int directory, const char* path, struct stat64* status,
                           int flags) noexcept {
  return stat_at_with(IWARP_NEXT(fstatat64), directory, path, status, flags);
}

IWARP_EXPORT int statfs64(const char* path, struct statfs64* out) noexcept {
  return file_system_with(IWARP_NEXT(statfs64), path, out);
}

IWARP_EXPORT int statvfs64(const char* path, struct statvfs64* out) noexcept {
  return file_system_with(IWARP_NEXT(statvfs64), path, out);
}

IWARP_EXPORT int statx(int directory, const char* path, int flags, unsigned mask,
                       struct statx* status) noexcept {
  return describing({directory, path, last_link_for(flags)}, status, [=](const char* real) {
    return IWARP_NEXT(statx)(directory, real, flags, mask, status);
  });
}

// What these became in code that was built before glibc 2.33. ThreadSanitizer still calls them.
// NOLINTBEGIN(readability-identifier-naming)
IWARP_EXPORT int __xstat(int /*version*/, const char* path, struct stat* status) noexcept {
  return stat_with(IWARP_NEXT(stat), path, status);
}

IWARP_EXPORT int __lxstat(int /*version*/, const char* path, struct stat* status) noexcept {
  return stat_with(IWARP_NEXT(lstat), {path, LastLink::itself}, status);
}

IWARP_EXPORT int __fxstat(int /*version*/, int fd, struct stat* status) noexcept {
  return describe_if_ours(fd, IWARP_NEXT(fstat)(fd, status), status);
}

IWARP_EXPORT int __fxstatat(int /*version*/, int directory, const char* path, struct stat* status,
                            int flags) noexcept {
  return stat_at_with(IWARP_NEXT(fstatat), directory, path, status, flags);
}

IWARP_EXPORT int __xstat64(int /*version*/, const char* path, struct stat64* status) noexcept {
  return stat_with(IWARP_NEXT(stat64), path, status);
}

IWARP_EXPORT int __lxstat64(int /*version*/, const char* path, struct stat64* status) noexcept {
  return stat_with(IWARP_NEXT(lstat64), {path, LastLink::itself}, status);
}

IWARP_EXPORT int __fxstat64(int /*version*/, int fd, struct stat64* status) noexcept {
  return describe_if_ours(fd, IWARP_NEXT(fstat64)(fd, status), status);
}

IWARP_EXPORT int __fxstatat64(int /*version*/, int directory, const char* path,
                              struct stat64* status, int flags) noexcept {
  return stat_at_with(IWARP_NEXT(fstatat64), directory, path, status, flags);
}
// NOLINTEND(readability-identifier-naming)

IWARP_EXPORT int access(const char* path, int wanted) noexcept {
  return access_with(IWARP_NEXT(access), path, wanted);
}

IWARP_EXPORT int eaccess(const char* path, int wanted) noexcept {
  return access_with(IWARP_NEXT(eaccess), path, wanted);
}

IWARP_EXPORT int euidaccess(const char* path, int wanted) noexcept {
  return access_with(IWARP_NEXT(euidaccess), path, wanted);
}

IWARP_EXPORT int faccessat(int directory, const char* path, int wanted, int flags) noexcept {
  return checking_access({directory, path, last_link_for(flags)}, wanted, [=](const char* real) {
    return IWARP_NEXT(faccessat)(directory, real, wanted, flags);
  });
}

IWARP_EXPORT ssize_t getxattr(const char* path, const char* name, void* value,
                              std::size_t size) noexcept {
  return get_attribute_with(IWARP_NEXT(getxattr), path, name, value, size);
}

IWARP_EXPORT ssize_t lgetxattr(const char* path, const char* name, void* value,
                               std::size_t size) noexcept {
  return get_attribute_with(IWARP_NEXT(lgetxattr), {path, LastLink::itself}, name, value, size);
}

IWARP_EXPORT ssize_t listxattr(const char* path, char* names, std::size_t size) noexcept {
  return list_attributes_with(IWARP_NEXT(listxattr), path, names, size);
}

IWARP_EXPORT ssize_t llistxattr(const char* path, char* names, std::size_t size) noexcept {
  return list_attributes_with(IWARP_NEXT(llistxattr), {path, LastLink::itself}, names, size);
}

}  // namespace iwarp::dropin
