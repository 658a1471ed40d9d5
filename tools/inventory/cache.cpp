#include "tools/inventory/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <fstream>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/inventory/file/other_kinds.hpp"
#include "tools/inventory/file/reader.hpp"
#include "tools/inventory/file/writer.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::inventory {
namespace {

// Far above what a sound file of this size needs.
void limit_resources(std::uintmax_t size) {
  const auto limit = [](auto resource, rlim_t most) {
    const rlimit both{most, most};
    setrlimit(resource, &both);
  };
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_CPU, 1 + size / 50'000);
  if (rlim_t pages = 0; std::ifstream{"/proc/self/statm"} >> pages) {
    limit(RLIMIT_AS, pages * getpagesize() + (64U << 20) + 64 * size);
  }
}

// It must not throw, or the child would go on with its parent's work.
bool convert(const Surveyor& surveyor, const std::filesystem::path& path, int output) try {
  limit_resources(std::filesystem::file_size(path));
  const std::optional<Survey> survey = surveyor.cache(path);
  if (!survey) return false;
  for (const std::string& gap : survey->gaps) say(escaped(path.string()) + ": " + gap);
  const std::string text = as_file(survey->inventory);
  std::FILE* out = fdopen(output, "w");
  return out != nullptr && std::fputs(text.c_str(), out) >= 0 && std::fclose(out) == 0;
} catch (const std::exception&) {
  return false;
}

}  // namespace

// Looking into a pipe would take its first bytes away.
bool is_cache(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::string start(kCacheMagic.size(), '\0');
  std::ifstream{path}.read(start.data(), std::ssize(start));
  return start == kCacheMagic;
}

// The library trusts the counts and port numbers in the file, so a damaged one can crash it or make
// it allocate without end. It runs in a child, which hands back osmtest's format.
Inventory read_cache(const Surveyor& surveyor, const std::filesystem::path& path) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Descriptor input{ends[0]};
  Descriptor output{ends[1]};
  const pid_t child = checked(fork(), "fork");
  if (child == 0) _exit(convert(surveyor, path, ends[1]) ? EXIT_SUCCESS : EXIT_FAILURE);
  output = Descriptor{};

  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(input.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  if (int status = 0; waitpid(child, &status, 0) == child && status != 0) text.clear();
  try {
    return parse_inventory(text, path);
  } catch (const std::runtime_error&) {
    throw std::runtime_error{
        fmt::format("{} is a cache of ibnetdiscover, but it is damaged or of another version",
                    escaped(path.string()))};
  }
}

}  // namespace iwarp::tools::inventory
