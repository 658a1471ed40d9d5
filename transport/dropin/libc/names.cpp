// Interposes the calls that give a path back, for a link, a file or the working directory, and
// those that change that directory.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "transport/dropin/libc/route.hpp"

// What they can become under _FORTIFY_SOURCE, where `room` is the buffer's true size.
// NOLINTBEGIN(readability-identifier-naming)
IWARP_EXPORT ssize_t __readlink_chk(const char* path, char* out, std::size_t size,
                                    std::size_t room) noexcept;
IWARP_EXPORT ssize_t __readlinkat_chk(int directory, const char* path, char* out, std::size_t size,
                                      std::size_t room) noexcept;
IWARP_EXPORT char* __realpath_chk(const char* path, char* out, std::size_t room) noexcept;
IWARP_EXPORT char* __getcwd_chk(char* out, std::size_t size, std::size_t room) noexcept;
// NOLINTEND(readability-identifier-naming)

namespace iwarp::dropin {
namespace {

ssize_t reading_link(int directory, const char* path, char* out, std::size_t size, auto real) {
  return route({directory, path, LastLink::itself}, real, [=](const File& file) {
    if (!S_ISLNK(file.mode) || size == 0) throw_error(EINVAL, file.path);
    return static_cast<ssize_t>(file.text().copy(out, size));
  });
}

// As getcwd() does it: without a buffer it allocates one, of just the size needed if none is given.
char* copy_path(const File& file, char* out, std::size_t size) {
  if (out == nullptr && size == 0) size = file.path.size() + 1;
  if (size <= file.path.size()) throw_error(size == 0 ? EINVAL : ERANGE, file.path);
  if (out == nullptr) out = static_cast<char*>(std::malloc(size));
  if (out == nullptr) throw std::bad_alloc{};
  std::memcpy(out, file.path.c_str(), file.path.size() + 1);
  return out;
}

char* resolving(const char* path, char* out, std::size_t size, auto real) {
  return route(path, real, [=](const File& file) { return copy_path(file, out, size); });
}

char* or_working_directory(char* result, char* out, std::size_t size) {
  return retry_if_ours(AT_FDCWD, result,
                       [=](const File& file) { return copy_path(file, out, size); });
}

int enter(const File& directory) {
  sysfs::enter_directory(directory);
  return 0;
}

}  // namespace

IWARP_EXPORT ssize_t readlink(const char* path, char* out, std::size_t size) noexcept {
  return reading_link(AT_FDCWD, path, out, size,
                      [=](const char* real) { return IWARP_NEXT(readlink)(real, out, size); });
}

IWARP_EXPORT ssize_t readlinkat(int directory, const char* path, char* out,
                                std::size_t size) noexcept {
  return reading_link(directory, path, out, size, [=](const char* real) {
    return IWARP_NEXT(readlinkat)(directory, real, out, size);
  });
}

IWARP_EXPORT char* realpath(const char* path, char* out) noexcept {
  return resolving(path, out, PATH_MAX,
                   [=](const char* real) { return IWARP_NEXT(realpath)(real, out); });
}

IWARP_EXPORT char* canonicalize_file_name(const char* path) noexcept {
  return resolving(path, nullptr, 0, IWARP_NEXT(canonicalize_file_name));
}

IWARP_EXPORT int chdir(const char* path) noexcept { return route(path, IWARP_NEXT(chdir), enter); }

IWARP_EXPORT int fchdir(int fd) noexcept {
  return retry_if_ours(fd, IWARP_NEXT(fchdir)(fd), enter);
}

IWARP_EXPORT char* getcwd(char* out, std::size_t size) noexcept {
  return or_working_directory(IWARP_NEXT(getcwd)(out, size), out, size);
}

IWARP_EXPORT char* get_current_dir_name() noexcept {
  return or_working_directory(IWARP_NEXT(get_current_dir_name)(), nullptr, 0);
}

// NOLINTBEGIN(readability-identifier-naming)
IWARP_EXPORT ssize_t __readlink_chk(const char* path, char* out, std::size_t size,
                                    std::size_t room) noexcept {
  return reading_link(AT_FDCWD, path, out, std::min(size, room), [=](const char* real) {
    return IWARP_NEXT(__readlink_chk)(real, out, size, room);
  });
}

IWARP_EXPORT ssize_t __readlinkat_chk(int directory, const char* path, char* out, std::size_t size,
                                      std::size_t room) noexcept {
  return reading_link(directory, path, out, std::min(size, room), [=](const char* real) {
    return IWARP_NEXT(__readlinkat_chk)(directory, real, out, size, room);
  });
}

IWARP_EXPORT char* __realpath_chk(const char* path, char* out, std::size_t room) noexcept {
  return resolving(path, out, std::min<std::size_t>(room, PATH_MAX),
                   [=](const char* real) { return IWARP_NEXT(__realpath_chk)(real, out, room); });
}

IWARP_EXPORT char* __getcwd_chk(char* out, std::size_t size, std::size_t room) noexcept {
  return or_working_directory(IWARP_NEXT(__getcwd_chk)(out, size, room), out, size);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace iwarp::dropin
