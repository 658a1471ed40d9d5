#include "tools/common/installation.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tools/common/environment.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

void add_to_list(const char* variable, const std::string& item, const std::string& ahead_of = {}) {
  std::string list = environment_variable(variable);
  if ((':' + list + ':').find(':' + item + ':') != std::string::npos) return;
  const std::size_t successor = ahead_of.empty() ? std::string::npos : list.find(ahead_of);
  if (successor == std::string::npos) {
    list += list.empty() ? item : ':' + item;
  } else {
    const std::size_t separator = list.find_last_of(": ", successor);
    list.insert(separator == std::string::npos ? 0 : separator + 1, item + ':');
  }
  setenv(variable, list.c_str(), 1);
}

// In a sanitized build the runtime must come first, and the program's leaks are not ours to report.
void preload_sanitizer() {
  const char* runtime = IWARP_SANITIZER_RUNTIME;
  if (*runtime == '\0') return;
  add_to_list("LD_PRELOAD", runtime, environment_variable("LD_PRELOAD"));
  add_to_list("ASAN_OPTIONS", "detect_leaks=0");
}

}  // namespace

fs::path installed(const fs::path& file) {
  const fs::path commands = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path directory = commands.parent_path() / file.parent_path();
  if (const fs::path helpers = commands / IWARP_INSTALLED_LIBEXEC; fs::is_directory(helpers)) {
    directory = file.parent_path() == "lib" ? commands / IWARP_INSTALLED_LIB : helpers;
  }
  fs::path path = (directory / file.filename()).lexically_normal();
  if (!fs::exists(path)) {
    throw std::runtime_error{path.string() + " is missing: bin/, lib/ and libexec/ go together"};
  }
  return path;
}

// The loader knows no quoting. It splits LD_PRELOAD at spaces and colons, and LD_LIBRARY_PATH at
// colons and semicolons.
void preload(const fs::path& library, const fs::path& ahead_of) {
  preload_sanitizer();
  const auto holds = [&](const char* characters) {
    return library.native().find_first_of(characters) != std::string::npos;
  };
  if (!holds(" :")) {
    add_to_list("LD_PRELOAD", library, ahead_of.filename());
  } else if (!holds(":;")) {
    add_to_list("LD_LIBRARY_PATH", library.parent_path());
    add_to_list("LD_PRELOAD", library.filename(), ahead_of.filename());
  } else {
    throw std::runtime_error{"cannot preload " + library.string() +
                             ": the dynamic loader splits paths at ':' and ';'"};
  }
}

}  // namespace iwarp::tools
