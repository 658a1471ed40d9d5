// Finds the LTTng traces below some directories.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <vector>

namespace iwarp::tools {

// What one buffering domain of one session recorded: a user's buffers, or a process's.
struct StoredTrace {
  // There are several if it was rotated, or if snapshots were taken of it. Each has a `metadata`.
  std::vector<std::filesystem::path> directories;
  std::vector<std::filesystem::path> stream_files;
  std::uint64_t bytes = 0;  // in the stream files
};

// Throws, naming the cause, if the directory is empty or cannot be read.
std::set<std::filesystem::path> files_below(const std::filesystem::path& path);

// Leaves out kernel traces. Throws, naming the cause, if a path holds no other.
std::vector<StoredTrace> find_traces(std::span<const std::filesystem::path> paths);

}  // namespace iwarp::tools
