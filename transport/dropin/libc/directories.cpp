// Interposes every call that makes or takes a DIR. One of ours is told by the pointer's lowest bit.

// These would turn the functions defined here into inline wrappers or other symbols.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dirent.h>

#include <cstring>
#include <memory>

#include "transport/dropin/libc/route.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::dropin {
namespace {

class Listing {
 public:
  explicit Listing(const File& directory) {
    if (!S_ISDIR(directory.mode)) throw_error(ENOTDIR, directory.path);
    add(".", directory);
    add("..", directory);
    for (const File& entry : sysfs::entries_of(directory)) add(entry.name, entry);
  }

  // The DIR owns both.
  static DIR* to_stream(std::unique_ptr<Listing> listing, int fd) {
    listing->fd = fd;
    return reinterpret_cast<DIR*>(reinterpret_cast<std::uintptr_t>(listing.release()) | 1);
  }
  // Null for one of the C library's.
  static Listing* behind(DIR* stream) {
    const auto address = reinterpret_cast<std::uintptr_t>(stream);
    return (address & 1) != 0 ? reinterpret_cast<Listing*>(address - 1) : nullptr;
  }

  template <typename Entry>
  Entry* next() {
    auto& entries = std::get<std::vector<Entry>>(entries_);
    const std::size_t place = position++;
    if (place < entries.size()) return &entries[place];
    position = entries.size();
    return nullptr;
  }

  int fd = -1;
  std::atomic<std::size_t> position{0};

 private:
  void add(std::string_view name, const File& file) {
    const auto add_to = [&](auto& entries) {
      auto& entry = entries.emplace_back();
      entry.d_ino = file.number;
      entry.d_off = static_cast<off_t>(entries.size());
      entry.d_reclen = sizeof entry;
      entry.d_type = static_cast<unsigned char>(IFTODT(file.mode));
      name.copy(entry.d_name, sizeof entry.d_name - 1);
    };
    std::apply([&](auto&... lists) { (add_to(lists), ...); }, entries_);
  }

  std::tuple<std::vector<dirent>, std::vector<dirent64>> entries_;
};

template <typename Entry>
int read_entry_with(auto* next, DIR* stream, Entry* room, Entry** result) {
  Listing* listing = Listing::behind(stream);
  if (listing == nullptr) return next(stream, room, result);
  const Entry* entry = listing->next<Entry>();
  // The caller need not have room for the padding.
  if (entry != nullptr) std::memcpy(room, entry, offsetof(Entry, d_name) + sizeof entry->d_name);
  *result = entry != nullptr ? room : nullptr;
  return 0;
}

}  // namespace

IWARP_EXPORT DIR* opendir(const char* path) {
  return route(path, IWARP_NEXT(opendir), [](const File& directory) {
    auto listing = std::make_unique<Listing>(directory);
    return Listing::to_stream(std::move(listing), sysfs::open_file(directory, O_CLOEXEC));
  });
}

IWARP_EXPORT DIR* fdopendir(int fd) {
  return retry_if_ours(fd, IWARP_NEXT(fdopendir)(fd), [fd](const File& directory) {
    return Listing::to_stream(std::make_unique<Listing>(directory), fd);
  });
}

IWARP_EXPORT int closedir(DIR* stream) {
  const std::unique_ptr<Listing> listing{Listing::behind(stream)};
  return listing ? ::close(listing->fd) : IWARP_NEXT(closedir)(stream);
}

IWARP_EXPORT int dirfd(DIR* stream) noexcept {
  const Listing* listing = Listing::behind(stream);
  return listing != nullptr ? listing->fd : IWARP_NEXT(dirfd)(stream);
}

IWARP_EXPORT dirent* readdir(DIR* stream) {
  Listing* listing = Listing::behind(stream);
  return listing != nullptr ? listing->next<dirent>() : IWARP_NEXT(readdir)(stream);
}

IWARP_EXPORT dirent64* readdir64(DIR* stream) {
  Listing* listing = Listing::behind(stream);
  return listing != nullptr ? listing->next<dirent64>() : IWARP_NEXT(readdir64)(stream);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
IWARP_EXPORT int readdir_r(DIR* stream, dirent* room, dirent** result) {
  return read_entry_with(IWARP_NEXT(readdir_r), stream, room, result);
}

IWARP_EXPORT int readdir64_r(DIR* stream, dirent64* room, dirent64** result) {
  return read_entry_with(IWARP_NEXT(readdir64_r), stream, room, result);
}
#pragma GCC diagnostic pop

IWARP_EXPORT long telldir(DIR* stream) noexcept {
  const Listing* listing = Listing::behind(stream);
  return listing != nullptr ? static_cast<long>(listing->position) : IWARP_NEXT(telldir)(stream);
}

IWARP_EXPORT void seekdir(DIR* stream, long position) noexcept {
  Listing* listing = Listing::behind(stream);
  if (listing == nullptr) return IWARP_NEXT(seekdir)(stream, position);
  listing->position = position;
}

IWARP_EXPORT void rewinddir(DIR* stream) noexcept {
  Listing* listing = Listing::behind(stream);
  if (listing == nullptr) return IWARP_NEXT(rewinddir)(stream);
  listing->position = 0;
}

}  // namespace iwarp::dropin
