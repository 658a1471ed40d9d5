#include "tools/explain/traces/catalogue.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "tools/explain/traces/metadata.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

std::runtime_error unusable(const fs::path& path, const std::string& why) {
  return std::runtime_error{fmt::format("{}: {}", path.string(), why)};
}

std::set<fs::path> trace_directories_at(const fs::path& path) {
  std::set<fs::path> found;
  for (const fs::path& file : files_below(path)) {
    if (file.filename() == "metadata") found.insert(fs::canonical(file.parent_path()));
  }
  if (found.empty()) throw unusable(path, "holds no LTTng trace");
  return found;
}

void add_directory(StoredTrace& trace, const fs::path& directory) {
  trace.directories.push_back(directory);
  std::set<fs::path> files;
  for (const auto& entry : fs::directory_iterator{directory}) {
    const std::string name = entry.path().filename();
    if (name == "metadata" || name.starts_with('.') || !entry.is_regular_file()) continue;
    files.insert(entry);
    trace.bytes += entry.file_size();
  }
  trace.stream_files.insert(trace.stream_files.end(), files.begin(), files.end());
}

}  // namespace

// People link traces into one folder, so links are followed, each to its directory once.
std::set<fs::path> files_below(const fs::path& path) {
  std::set<fs::path> files;
  try {
    std::set<fs::path> seen{fs::canonical(path)};
    if (fs::is_empty(path))
      throw unusable(path, "the directory is empty, as after a run in which no process used RDMA");
    const auto options = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry{path, options}; entry != end(entry); ++entry) {
      if (entry->is_directory()) {
        if (!seen.insert(fs::canonical(*entry)).second) entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.insert(*entry);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw unusable(error.path1().empty() ? path : error.path1(), error.code().message());
  }
  return files;
}

std::vector<StoredTrace> find_traces(std::span<const fs::path> paths) {
  std::map<fs::path, std::string> uuids;
  for (const fs::path& path : paths) {
    bool any = false;
    for (const fs::path& directory : trace_directories_at(path)) {
      const Metadata metadata = Metadata::read(directory / "metadata");
      if (metadata.is_of_a_kernel()) continue;
      uuids.emplace(directory, metadata.uuid());
      any = true;
    }
    if (!any)
      throw unusable(path, "holds only a kernel trace, and iwarp's events are user space's");
  }

  std::vector<StoredTrace> traces;
  std::map<std::string, std::size_t> by_uuid;
  for (const auto& [directory, uuid] : uuids) {
    const auto [entry, is_new] =
        by_uuid.try_emplace(uuid.empty() ? directory.string() : uuid, traces.size());
    if (is_new) traces.emplace_back();
    add_directory(traces[entry->second], directory);
  }
  return traces;
}

}  // namespace iwarp::tools
