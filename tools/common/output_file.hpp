// A file that readers find either as it was or whole.
#pragma once

#include <filesystem>
#include <string_view>

namespace iwarp::tools {

class OutputFile {
 public:
  // Throws if the file plainly cannot be written, so that this is known before a long read.
  explicit OutputFile(std::filesystem::path path);

  void write(std::string_view content) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // where the path leads, so that a symbolic link stays one
};

}  // namespace iwarp::tools
