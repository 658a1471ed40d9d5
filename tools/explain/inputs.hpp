// Sorts the paths that were given into captures and directories of traces.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace iwarp::tools {

struct SortedInputs {
  std::vector<std::filesystem::path> captures;
  // Found in a directory. One of these that cannot be read does not keep the others from it.
  std::vector<std::filesystem::path> found_captures;
  std::vector<std::filesystem::path> trace_directories;
};

bool is_named_as_compressed(const std::filesystem::path& file);
bool is_named_like_a_capture(const std::filesystem::path& file);

// Each capture is in it once. Throws, naming the cause, if a directory holds nothing to read.
SortedInputs sort_inputs(std::span<const std::filesystem::path> paths);

}  // namespace iwarp::tools
