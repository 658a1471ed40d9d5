#include "tools/common/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "tools/common/terminal.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

// Those of the file that is replaced, or those that open() would give a new one.
mode_t permissions_for(const fs::path& target) {
  if (struct stat old{}; stat(target.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

bool write_all(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(file, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return true;
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_{std::move(path)} {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) fail(EISDIR);
  if (fs::is_other(status)) {
    throw std::runtime_error{"cannot write " + escaped(path_.string()) + ": not a regular file"};
  }
  target_ = fs::weakly_canonical(fs::current_path() / path_, error);
  if (error) fail(error.value());
  if (!target_.has_filename()) fail(EISDIR);
  if (access((target_.parent_path() / ".").c_str(), W_OK) != 0) fail(errno);
}

void OutputFile::write(std::string_view content) const {
  std::string temporary = target_.parent_path() / ".iwarp-XXXXXX";
  const Descriptor file{mkstemp(temporary.data())};
  if (!file) fail(errno);
  if (fchmod(file.get(), permissions_for(target_)) != 0 || !write_all(file.get(), content) ||
      fsync(file.get()) != 0 || rename(temporary.c_str(), target_.c_str()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    fail(error);
  }
}

void OutputFile::fail(int error) const {
  throw_error(error, "cannot write " + escaped(path_.string()));
}

}  // namespace iwarp::tools
