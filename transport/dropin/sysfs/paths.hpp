// Following a path through the tree, as the kernel would.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "transport/dropin/sysfs/tree.hpp"

namespace iwarp::dropin::sysfs {

// A node, and where it is.
struct File : Node {
  std::string path;  // absolute, and through no link
  // The inode number, which is the same in every process. Each digit is a place in a directory,
  // from the root down, in a base one more than that directory's size.
  std::uint64_t number = 0;
  std::uint64_t next_digit = 1;  // the weight of its entries' places
};

// What a link at the end of a path stands for.
enum class LastLink : std::uint8_t { target, itself };

// The real directory that `path` starts at, if the path goes from there straight to a root. It
// allocates nothing, and makes system calls only if a relative path has the end of a root's.
std::optional<std::string_view> way_in(int directory, const char* path);

// A file of ours, or the absolute path of a real one if `path` leaves the tree. `start` is a File's
// path, or what way_in() gave. Throws ENOENT and ENOTDIR.
std::variant<File, std::string> resolve(std::string_view start, std::string_view path,
                                        LastLink last_link);

std::vector<File> entries_of(const File& directory);
// Throws ENOENT if it has gone.
File file_with_number(std::uint64_t number);

}  // namespace iwarp::dropin::sysfs
