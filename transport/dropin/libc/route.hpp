// How the interposed calls that take a path choose between the real file system and sysfs/.
//
// Every path of the program passes through here, also from signal handlers and before our
// constructors, so one that is not ours takes no lock and no memory.
#pragma once

#include <fcntl.h>

#include <type_traits>

#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"
#include "transport/dropin/sysfs/handles.hpp"

namespace iwarp::dropin {

using sysfs::File;
using sysfs::LastLink;

// The arguments of an *at() call.
struct Path {
  Path(const char* path, LastLink link = LastLink::target) : Path{AT_FDCWD, path, link} {}
  Path(int from, const char* path, LastLink link = LastLink::target)
      : directory{from}, last_link{link} {
    // The C library declares that a path is never null, but lets a null one fail with EFAULT.
    const char* volatile may_be_null = path;
    text = may_be_null;
  }

  bool is_relative() const { return text != nullptr && *text != '\0' && *text != '/'; }
  bool starts_in_tree() const { return is_relative() && sysfs::number_behind(directory) != 0; }
  // All but those that start at a descriptor of ours, which only the kernel can tell.
  bool is_plainly_ours() const {
    return text != nullptr &&
           (sysfs::way_in(directory, text) || (directory == AT_FDCWD && starts_in_tree()));
  }

  int directory;
  const char* text;
  LastLink last_link;
};

inline LastLink last_link_for(int at_flags) {
  return (at_flags & AT_SYMLINK_NOFOLLOW) != 0 ? LastLink::itself : LastLink::target;
}

template <typename Result>
constexpr Result failure() {
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return -1;
  }
}

// What `body` returns, or a failure with errno set.
auto or_failure(auto body) {
  auto result = failure<decltype(body())>();
  error_of([&] { result = body(); });
  return result;
}

[[gnu::noinline]] auto route_through_tree(const Path& path, auto real, auto ours) {
  using Result = decltype(real(path.text));
  std::string elsewhere;
  const Result result = or_failure([&]() -> Result {
    const std::string start =
        path.starts_in_tree() ? sysfs::file_with_number(sysfs::number_behind(path.directory)).path
                              : std::string{sysfs::way_in(path.directory, path.text).value_or("/")};
    auto found = sysfs::resolve(start, path.text, path.last_link);
    if (const File* file = std::get_if<File>(&found)) return ours(*file);
    elsewhere = std::get<std::string>(std::move(found));
    return {};
  });
  return elsewhere.empty() ? result : real(elsewhere.c_str());
}

// Returns `real(text)` for a real file, or `ours(file)`, which may throw.
auto route(const Path& path, auto real, auto ours) {
  if (!path.is_plainly_ours()) [[likely]] {
    const auto result = real(path.text);
    // To the kernel our directories' descriptors are plain files.
    if (result != failure<decltype(real(path.text))>() || errno != ENOTDIR ||
        !path.starts_in_tree())
      return result;
  }
  return route_through_tree(path, real, ours);
}

// The same for a call on a directory's descriptor, or on the working directory, that has failed.
auto retry_if_ours(int fd, auto result, auto ours) {
  const std::uint64_t number = result == failure<decltype(result)>() ? sysfs::number_behind(fd) : 0;
  if (number == 0) return result;
  return or_failure([&]() -> decltype(result) { return ours(sysfs::file_with_number(number)); });
}

}  // namespace iwarp::dropin
