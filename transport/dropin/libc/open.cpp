// Interposes the calls that open a file by its path. None is noexcept, since cancellation unwinds.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "transport/dropin/libc/route.hpp"
#include "transport/system/descriptor.hpp"

// What open() and openat() without a mode can become under _FORTIFY_SOURCE.
// NOLINTBEGIN(readability-identifier-naming)
IWARP_EXPORT int __open_2(const char* path, int flags);
IWARP_EXPORT int __open64_2(const char* path, int flags);
IWARP_EXPORT int __openat_2(int directory, const char* path, int flags);
IWARP_EXPORT int __openat64_2(int directory, const char* path, int flags);
// NOLINTEND(readability-identifier-naming)

namespace iwarp::dropin {
namespace {

mode_t mode_for(int flags, std::va_list more) {
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return has_mode ? va_arg(more, mode_t) : 0;
}

int opening(int directory, const char* path, int flags, auto real) {
  const LastLink last_link = (flags & O_NOFOLLOW) != 0 ? LastLink::itself : LastLink::target;
  return route({directory, path, last_link}, real,
               [flags](const File& file) { return sysfs::open_file(file, flags); });
}

int open_with(auto* next, const char* path, int flags, auto... mode) {
  return opening(AT_FDCWD, path, flags,
                 [=](const char* real) { return next(real, flags, mode...); });
}

int open_at_with(auto* next, int directory, const char* path, int flags, auto... mode) {
  return opening(directory, path, flags,
                 [=](const char* real) { return next(directory, real, flags, mode...); });
}

Descriptor open_for_stream(const File& file, std::string_view mode) {
  mode = mode.substr(0, mode.find(','));
  const auto has = [mode](char letter) { return mode.find(letter) != std::string_view::npos; };
  const int access = mode.starts_with('r') && !has('+') ? O_RDONLY : O_RDWR;
  return Descriptor{sysfs::open_file(file, access | (has('e') ? O_CLOEXEC : 0))};
}

FILE* open_stream_with(auto* next, const char* path, const char* mode) {
  return route(
      path, [=](const char* real) { return next(real, mode); },
      [=](const File& file) {
        Descriptor opened = open_for_stream(file, mode);
        FILE* stream = ::fdopen(opened.get(), mode);
        if (stream == nullptr) throw_error(errno, "fdopen");
        opened.release();
        return stream;
      });
}

// Only the C library can put another file under a stream, and it wants a path.
FILE* reopen_stream_with(auto* next, const char* path, const char* mode, FILE* stream) {
  const auto reopen = [=](const char* real) { return next(real, mode, stream); };
  return route(path, reopen, [=](const File& file) {
    const Descriptor opened = open_for_stream(file, mode);
    if (reopen(("/proc/self/fd/" + std::to_string(opened.get())).c_str()) == nullptr)
      throw_error(errno, "freopen");
    return stream;
  });
}

}  // namespace

IWARP_EXPORT int open(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = mode_for(flags, more);
  va_end(more);
  return open_with(IWARP_NEXT(open), path, flags, mode);
}

IWARP_EXPORT int openat(int directory, const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = mode_for(flags, more);
  va_end(more);
  return open_at_with(IWARP_NEXT(openat), directory, path, flags, mode);
}

IWARP_EXPORT FILE* fopen(const char* path, const char* mode) {
  return open_stream_with(IWARP_NEXT(fopen), path, mode);
}

IWARP_EXPORT FILE* freopen(const char* path, const char* mode, FILE* stream) {
  return reopen_stream_with(IWARP_NEXT(freopen), path, mode, stream);
}

IWARP_EXPORT int open64(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = mode_for(flags, more);
  va_end(more);
  return open_with(IWARP_NEXT(open64), path, flags, mode);
}

IWARP_EXPORT int openat64(int directory, const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = mode_for(flags, more);
  va_end(more);
  return open_at_with(IWARP_NEXT(openat64), directory, path, flags, mode);
}

IWARP_EXPORT FILE* fopen64(const char* path, const char* mode) {
  return open_stream_with(IWARP_NEXT(fopen64), path, mode);
}

IWARP_EXPORT FILE* freopen64(const char* path, const char* mode, FILE* stream) {
  return reopen_stream_with(IWARP_NEXT(freopen64), path, mode, stream);
}

// NOLINTBEGIN(readability-identifier-naming)
IWARP_EXPORT int __open_2(const char* path, int flags) {
  return open_with(IWARP_NEXT(__open_2), path, flags);
}

IWARP_EXPORT int __openat_2(int directory, const char* path, int flags) {
  return open_at_with(IWARP_NEXT(__openat_2), directory, path, flags);
}

IWARP_EXPORT int __open64_2(const char* path, int flags) {
  return open_with(IWARP_NEXT(__open64_2), path, flags);
}

IWARP_EXPORT int __openat64_2(int directory, const char* path, int flags) {
  return open_at_with(IWARP_NEXT(__openat64_2), directory, path, flags);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace iwarp::dropin
