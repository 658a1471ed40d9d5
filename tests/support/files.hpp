// Scratch files, and where the project's own are.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace iwarp::test {

std::filesystem::path source_directory();
std::filesystem::path build_directory();
std::filesystem::path iwarp_command();
std::filesystem::path example(std::string_view name);

// Empty if the file cannot be read.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

// Removed, with what it holds, when the object goes.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace iwarp::test
