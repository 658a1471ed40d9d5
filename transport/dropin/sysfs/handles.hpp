// What the kernel holds in place of a file of ours: an open one is a sealed memfd, and a working
// directory is a real one that has been removed. Both carry the file's number in their own status,
// so they need no table, pass through dup(), fork() and exec(), and go with their last user.
#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "transport/dropin/sysfs/paths.hpp"

namespace iwarp::dropin::sysfs {

// The mark: permissions of no use, and these nanoseconds in the time of the last change, whose
// seconds are the number.
inline constexpr mode_t kMarkedPermissions = S_ISVTX | S_IRUSR | S_IRGRP | S_IROTH;
inline constexpr long kMarkedNanoseconds = 697'761'727;

// 0 unless it is the status of a handle.
inline std::uint64_t number_in(mode_t mode, const auto& changed) {
  const bool is_marked =
      (mode & ALLPERMS) == kMarkedPermissions && changed.tv_nsec == kMarkedNanoseconds;
  return is_marked ? changed.tv_sec : 0;
}

// The same for a descriptor or AT_FDCWD. It is safe in a signal handler, and leaves errno alone.
// For AT_FDCWD it asks the kernel only if the process has ever been in the tree.
std::uint64_t number_behind(int fd);

// These throw what open() and chdir() would fail with.
int open_file(const File& file, int flags);
void enter_directory(const File& directory);

// `wanted` is as for access(). Everyone has the same rights, root included.
void require_access(const File& file, int wanted);
struct stat64 status_of(const File& file);

}  // namespace iwarp::dropin::sysfs
