#include "transport/dropin/sysfs/paths.hpp"

#include <fcntl.h>

#include <algorithm>
#include <climits>

#include "transport/dropin/libc/next.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::dropin::sysfs {
namespace {

const char* after_separators(const char* path) {
  while (path[0] == '/' || (path[0] == '.' && path[1] == '/')) ++path;
  return path;
}

bool begins_with_components(const char* path, std::string_view components) {
  for (const char letter : components) {
    if (*path != letter) return false;
    path = letter == '/' ? after_separators(path) : path + 1;
  }
  return *path == '/' || *path == '\0';
}

bool is_directory_at(int directory, std::string_view absolute) {
  std::array<char, std::ranges::max(kRoots, {}, &std::string_view::size).size()> path{};
  absolute.copy(path.data(), path.size() - 1);
  struct stat64 first{};
  struct stat64 second{};
  const int error = errno;
  const bool is_same = IWARP_NEXT(fstatat64)(directory, "", &first, AT_EMPTY_PATH) == 0 &&
                       IWARP_NEXT(fstatat64)(AT_FDCWD, path.data(), &second, 0) == 0 &&
                       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  errno = error;
  return is_same;
}

// Its entries are the roots.
File top() { return {{.mode = S_IFDIR, .entries = roots}}; }

std::optional<File> entry_of(const File& directory, std::string_view name) {
  for (File& entry : entries_of(directory)) {
    if (entry.name == name) return std::move(entry);
  }
  return std::nullopt;
}

class Walk {
 public:
  Walk(std::string path, LastLink last_link) : rest_{std::move(path)}, last_link_{last_link} {}

  std::variant<File, std::string> to_the_end() {
    while (!rest_.empty()) {
      // What is left begins with a slash, so even "file/" needs a directory.
      const std::size_t end = std::min(rest_.find('/', 1), rest_.size());
      const std::string name = rest_.substr(1, end - 1);
      rest_.erase(0, end);
      if (!inside_.empty()) {
        step_inside(name);
      } else if (!step_outside(name)) {
        break;
      }
    }
    if (!inside_.empty()) return std::move(inside_.back());
    return outside_.empty() ? "/" : outside_ + rest_;
  }

 private:
  // False once no root lies ahead.
  bool step_outside(const std::string& name) {
    if (name == "..") {
      outside_.resize(outside_.empty() ? 0 : outside_.rfind('/'));
    } else if (!name.empty() && name != ".") {
      if (auto root = entry_of(top(), outside_ + '/' + name)) {
        inside_.push_back(std::move(*root));
        return true;
      }
      outside_ += '/' + name;
    }
    return std::ranges::any_of(kRoots, [&](auto root) { return root.starts_with(outside_ + '/'); });
  }

  void step_inside(const std::string& name) {
    if (!S_ISDIR(inside_.back().mode)) throw_error(ENOTDIR, inside_.back().path);
    if (name.empty() || name == ".") return;
    if (name == "..") return inside_.pop_back();
    std::optional<File> entry = entry_of(inside_.back(), name);
    if (!entry) throw_error(ENOENT, name);
    if (S_ISLNK(entry->mode) && (!rest_.empty() || last_link_ == LastLink::target)) {
      rest_ = '/' + entry->text() + rest_;  // every link is relative, and none leads to itself
    } else {
      inside_.push_back(std::move(*entry));
    }
  }

  std::string outside_;       // the real directory that it is in, or that holds its root
  std::vector<File> inside_;  // from the root down
  std::string rest_;
  LastLink last_link_;
};

}  // namespace

std::optional<std::string_view> way_in(int directory, const char* path) {
  const char* const first = after_separators(path);
  for (const std::string_view root : kRoots) {
    if (*path == '/') {
      if (begins_with_components(first, root.substr(1))) return "/";
      continue;
    }
    for (std::size_t split = 1; split < root.size(); ++split) {
      if (root[split] != *first || root[split - 1] != '/') continue;
      const std::string_view start = root.substr(0, split);
      if (begins_with_components(first, root.substr(split)) && is_directory_at(directory, start))
        return start;
    }
  }
  return std::nullopt;
}

std::variant<File, std::string> resolve(std::string_view start, std::string_view path,
                                        LastLink last_link) {
  if (path.size() >= PATH_MAX) throw_error(ENAMETOOLONG, "a path");
  return Walk{std::string{start} + '/' + std::string{path}, last_link}.to_the_end();
}

std::vector<File> entries_of(const File& directory) {
  std::vector<Node> nodes = directory.entries();
  std::vector<File> files;
  for (Node& node : nodes) {
    std::string path = directory.path.empty() ? node.name : directory.path + '/' + node.name;
    files.push_back({std::move(node), std::move(path),
                     directory.number + directory.next_digit * (files.size() + 1),
                     directory.next_digit * (nodes.size() + 1)});
  }
  return files;
}

File file_with_number(std::uint64_t number) {
  File file = top();
  do {
    std::vector<File> entries = S_ISDIR(file.mode) ? entries_of(file) : std::vector<File>{};
    const std::uint64_t place = number / file.next_digit % (entries.size() + 1);
    if (place == 0) throw_error(ENOENT, "the file has gone");
    file = std::move(entries[place - 1]);
  } while (file.number != number);
  return file;
}

}  // namespace iwarp::dropin::sysfs
