// Interposes scandir, glob and nftw. The C library's own read directories by inner calls, which
// pass ours by.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dirent.h>
#include <ftw.h>
#include <glob.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "transport/dropin/libc/route.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::dropin {
namespace {

dirent* next_entry(DIR* stream, const dirent* /*kind*/) { return ::readdir(stream); }
dirent64* next_entry(DIR* stream, const dirent64* /*kind*/) { return ::readdir64(stream); }

int status_at(const char* path, struct stat* status, int flags) {
  return ::fstatat(AT_FDCWD, path, status, flags);
}
int status_at(const char* path, struct stat64* status, int flags) {
  return ::fstatat64(AT_FDCWD, path, status, flags);
}

// Throws if it cannot be opened.
template <typename Entry>
std::vector<Entry> read_directory(const std::string& path) {
  const Owned<DIR, ::closedir> stream{::opendir(path.c_str())};
  if (!stream) throw_error(errno, path);
  std::vector<Entry> entries;
  for (const Entry* entry = nullptr; (entry = next_entry(stream.get(), entry)) != nullptr;) {
    std::memcpy(&entries.emplace_back(), entry,
                std::min<std::size_t>(entry->d_reclen, sizeof(Entry)));
  }
  return entries;
}

template <typename Entry>
int scan(const File& directory, Entry*** out, int (*wanted)(const Entry*),
         int (*compare)(const Entry**, const Entry**)) {
  std::vector<Owned<Entry, ::free>> chosen;
  for (const Entry& entry : read_directory<Entry>(directory.path)) {
    if (wanted != nullptr && wanted(&entry) == 0) continue;
    if (!chosen.emplace_back(static_cast<Entry*>(std::malloc(sizeof entry))))
      throw std::bad_alloc{};
    *chosen.back() = entry;
  }
  if (compare != nullptr) {
    std::ranges::stable_sort(chosen, [compare](const auto& left, const auto& right) {
      const Entry* first = left.get();
      const Entry* second = right.get();
      return compare(&first, &second) < 0;
    });
  }
  *out = static_cast<Entry**>(std::calloc(chosen.size() + 1, sizeof(Entry*)));
  if (*out == nullptr) throw std::bad_alloc{};
  std::ranges::transform(chosen, *out, [](auto& entry) { return entry.release(); });
  return static_cast<int>(chosen.size());
}

int scan_with(auto* next, const char* path, auto... rest) {
  return route(
      path, [=](const char* real) { return next(real, rest...); },
      [=](const File& directory) { return scan(directory, rest...); });
}

int scan_at_with(auto* next, int from, const char* path, auto... rest) {
  return route(
      {from, path}, [=](const char* real) { return next(from, real, rest...); },
      [=](const File& directory) { return scan(directory, rest...); });
}

template <typename Matches>
int glob_with(auto* next, const char* pattern, int flags, auto* on_error, Matches* matches) {
  if ((flags & GLOB_ALTDIRFUNC) != 0 || !Path{pattern}.is_plainly_ours())
    return next(pattern, flags, on_error, matches);
  using Entry = decltype(matches->gl_readdir(nullptr));
  matches->gl_opendir = [](const char* path) -> void* { return ::opendir(path); };
  matches->gl_readdir = [](void* stream) { return next_entry(static_cast<DIR*>(stream), Entry{}); };
  matches->gl_closedir = [](void* stream) { ::closedir(static_cast<DIR*>(stream)); };
  matches->gl_stat = [](const char* path, auto* status) { return status_at(path, status, 0); };
  matches->gl_lstat = [](const char* path, auto* status) {
    return status_at(path, status, AT_SYMLINK_NOFOLLOW);
  };
  const int result = next(pattern, flags | GLOB_ALTDIRFUNC, on_error, matches);
  matches->gl_flags &= ~GLOB_ALTDIRFUNC;
  return result;
}

template <typename Status>
class TreeWalk {
 public:
  using Visit = std::function<int(const char*, const Status*, int, FTW*)>;

  TreeWalk(Visit visit, int flags) : visit_{std::move(visit)}, flags_{flags} {}

  int from(std::string path) {
    if (has(FTW_CHDIR)) {
      errno = ENOTSUP;
      return -1;
    }
    while (path.ends_with('/')) path.pop_back();
    const int result = walk(path, 0);
    return is_action(result, FTW_SKIP_SIBLINGS) ? 0 : result;
  }

 private:
  bool has(int flag) const { return (flags_ & flag) != 0; }
  bool is_action(int result, int action) const { return has(FTW_ACTIONRETVAL) && result == action; }

  // NOLINTNEXTLINE(misc-no-recursion): no directory is entered twice
  int walk(const std::string& path, int level) {
    Status status{};
    const auto visit = [&](int kind) {
      FTW place{.base = static_cast<int>(path.rfind('/') + 1), .level = level};
      return visit_(path.c_str(), &status, kind, &place);
    };
    const auto going_on = [this](int result) {
      return is_action(result, FTW_SKIP_SUBTREE) ? 0 : result;
    };

    if (status_at(path.c_str(), &status, has(FTW_PHYS) ? AT_SYMLINK_NOFOLLOW : 0) != 0)
      return level == 0 ? -1 : going_on(visit(FTW_NS));
    if (level == 0) file_system_ = status.st_dev;
    if (has(FTW_MOUNT) && status.st_dev != file_system_) return 0;
    if (!S_ISDIR(status.st_mode)) return going_on(visit(S_ISLNK(status.st_mode) ? FTW_SL : FTW_F));
    if (!entered_.emplace(status.st_dev, status.st_ino).second) return 0;

    std::vector<dirent64> entries;
    if (error_of([&] { entries = read_directory<dirent64>(path); }) != 0)
      return going_on(visit(FTW_DNR));
    if (const int result = has(FTW_DEPTH) ? 0 : visit(FTW_D)) return going_on(result);
    for (const dirent64& entry : entries) {
      const std::string_view name = entry.d_name;
      const int result =
          name == "." || name == ".." ? 0 : walk(path + '/' + entry.d_name, level + 1);
      if (is_action(result, FTW_SKIP_SIBLINGS)) break;
      if (result != 0) return result;
    }
    return has(FTW_DEPTH) ? going_on(visit(FTW_DP)) : 0;
  }

  Visit visit_;
  int flags_;
  dev_t file_system_ = 0;
  std::set<std::pair<dev_t, ino64_t>> entered_;
};

template <typename Status>
int walk_with(auto* next, const char* path, int (*visit)(const char*, const Status*, int, FTW*),
              int descriptors, int flags) {
  if (!Path{path}.is_plainly_ours()) return next(path, visit, descriptors, flags);
  return TreeWalk<Status>{visit, flags}.from(path);
}

template <typename Status>
int walk_with(auto* next, const char* path, int (*visit)(const char*, const Status*, int),
              int descriptors) {
  if (!Path{path}.is_plainly_ours()) return next(path, visit, descriptors);
  const auto without_place = [visit](const char* name, const Status* status, int kind,
                                     FTW* /*place*/) { return visit(name, status, kind); };
  return TreeWalk<Status>{without_place, 0}.from(path);
}

}  // namespace

IWARP_EXPORT int scandir(const char* path, dirent*** out, int (*wanted)(const dirent*),
                         int (*compare)(const dirent**, const dirent**)) {
  return scan_with(IWARP_NEXT(scandir), path, out, wanted, compare);
}

IWARP_EXPORT int scandirat(int from, const char* path, dirent*** out, int (*wanted)(const dirent*),
                           int (*compare)(const dirent**, const dirent**)) {
  return scan_at_with(IWARP_NEXT(scandirat), from, path, out, wanted, compare);
}

IWARP_EXPORT int glob(const char* pattern, int flags, int (*on_error)(const char*, int),
                      glob_t* matches) noexcept {
  return glob_with(IWARP_NEXT(glob), pattern, flags, on_error, matches);
}

IWARP_EXPORT int ftw(const char* path, __ftw_func_t visit, int descriptors) {
  return walk_with(IWARP_NEXT(ftw), path, visit, descriptors);
}

IWARP_EXPORT int nftw(const char* path, __nftw_func_t visit, int descriptors, int flags) {
  return walk_with(IWARP_NEXT(nftw), path, visit, descriptors, flags);
}

IWARP_EXPORT int scandir64(const char* path, dirent64*** out, int (*wanted)(const dirent64*),
                           int (*compare)(const dirent64**, const dirent64**)) {
  return scan_with(IWARP_NEXT(scandir64), path, out, wanted, compare);
}

IWARP_EXPORT int scandirat64(int from, const char* path, dirent64*** out,
                             int (*wanted)(const dirent64*),
                             int (*compare)(const dirent64**, const dirent64**)) {
  return scan_at_with(IWARP_NEXT(scandirat64), from, path, out, wanted, compare);
}

IWARP_EXPORT int glob64(const char* pattern, int flags, int (*on_error)(const char*, int),
                        glob64_t* matches) noexcept {
  return glob_with(IWARP_NEXT(glob64), pattern, flags, on_error, matches);
}

IWARP_EXPORT int ftw64(const char* path, __ftw64_func_t visit, int descriptors) {
  return walk_with(IWARP_NEXT(ftw64), path, visit, descriptors);
}

IWARP_EXPORT int nftw64(const char* path, __nftw64_func_t visit, int descriptors, int flags) {
  return walk_with(IWARP_NEXT(nftw64), path, visit, descriptors, flags);
}

}  // namespace iwarp::dropin
