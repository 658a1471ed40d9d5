#include "tools/common/installation.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

void append_to_list(const char* variable, const std::string& item) {
  const char* current = std::getenv(variable);
  std::string list = current != nullptr ? current : "";
  if ((':' + list + ':').find(':' + item + ':') != std::string::npos) return;
  if (!list.empty()) list += ':';
  setenv(variable, (list + item).c_str(), 1);
}

}  // namespace

fs::path installed(const fs::path& file) {
  fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / file;
  if (!fs::exists(path)) {
    throw std::runtime_error{path.string() + " is missing: bin/, lib/ and libexec/ go together"};
  }
  return path;
}

// The loader knows no quoting. It splits LD_PRELOAD at spaces and colons, and LD_LIBRARY_PATH at
// colons and semicolons.
void preload(const fs::path& library) {
  const auto holds = [&](const char* characters) {
    return library.native().find_first_of(characters) != std::string::npos;
  };
  if (!holds(" :")) {
    append_to_list("LD_PRELOAD", library);
  } else if (!holds(":;")) {
    append_to_list("LD_LIBRARY_PATH", library.parent_path());
    append_to_list("LD_PRELOAD", library.filename());
  } else {
    throw std::runtime_error{"cannot preload " + library.string() +
                             ": the dynamic loader splits paths at ':' and ';'"};
  }
}

}  // namespace iwarp::tools
