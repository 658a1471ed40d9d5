#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace iwarp::test {

namespace fs = std::filesystem;

fs::path source_directory() { return IWARP_SOURCE_DIRECTORY; }
fs::path build_directory() { return IWARP_BUILD_DIRECTORY; }
fs::path iwarp_command() { return build_directory() / "bin/iwarp"; }
fs::path example(std::string_view name) { return build_directory() / "examples" / name; }

std::string read_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream{path, std::ios::binary}.rdbuf();
  return content.str();
}

void write_file(const fs::path& path, std::string_view content) {
  std::ofstream file{path, std::ios::binary};
  if (!(file << content << std::flush)) throw std::runtime_error{"cannot write " + path.string()};
}

TemporaryDirectory::TemporaryDirectory() {
  // Not TMPDIR, which may be closed to other users or too long for a socket's path.
  std::string name = "/tmp/iwarp-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), name};
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace iwarp::test
