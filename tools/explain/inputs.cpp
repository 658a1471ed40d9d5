#include "tools/explain/inputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <set>
#include <stdexcept>

#include "tools/explain/captures/capture_reader.hpp"
#include "tools/explain/traces/catalogue.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

// A file that is named like a capture and is none deserves a message, and a README does not.
bool is_meant_as_a_capture(const fs::path& file) {
  if (file.filename().string().starts_with('.')) return false;
  return is_named_like_a_capture(file) || begins_as_a_capture(file);
}

}  // namespace

bool is_named_as_compressed(const fs::path& file) {
  return file.extension() == ".gz" || file.extension() == ".xz" || file.extension() == ".zst";
}

bool is_named_like_a_capture(const fs::path& file) {
  const fs::path name = is_named_as_compressed(file) ? file.stem() : file.filename();
  // tcpdump -C appends a number.
  return name.extension().string().starts_with(".pcap") || name.extension() == ".cap";
}

SortedInputs sort_inputs(std::span<const fs::path> paths) {
  SortedInputs inputs;
  std::set<std::pair<dev_t, ino_t>> seen;
  const auto is_new = [&](const fs::path& file) {
    struct stat status{};
    return stat(file.c_str(), &status) != 0 || seen.emplace(status.st_dev, status.st_ino).second;
  };
  for (const fs::path& path : paths) {
    if (path == "-" || (exists(path) && !is_directory(path))) {
      if (is_new(path)) inputs.captures.push_back(path);
      continue;
    }
    bool has_traces = false;
    bool has_captures = false;
    for (const fs::path& file : files_below(path)) {
      if (file.filename() == "metadata") {
        has_traces = true;
      } else if (is_meant_as_a_capture(file)) {
        has_captures = true;
        if (is_new(file)) inputs.found_captures.push_back(file);
      }
    }
    if (has_traces) inputs.trace_directories.push_back(path);
    if (!has_traces && !has_captures) {
      throw std::runtime_error{fmt::format(
          "{}: holds no LTTng trace or capture, as after a run in which no process used RDMA",
          path.string())};
    }
  }
  return inputs;
}

}  // namespace iwarp::tools
