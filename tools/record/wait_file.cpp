#include "tools/record/wait_file.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

void cover(const std::filesystem::path& theirs) {
  std::string ours = "/dev/shm/iwarp-XXXXXX";
  const Descriptor file{checked(mkstemp(ours.data()), "cannot make a file in /dev/shm")};
  const bool is_covered = ftruncate(file.get(), sysconf(_SC_PAGESIZE)) == 0 &&
                          unshare(CLONE_NEWNS) == 0 &&
                          mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
                          mount(ours.c_str(), theirs.c_str(), nullptr, MS_BIND, nullptr) == 0;
  const int error = errno;
  unlink(ours.c_str());
  if (!is_covered) {
    throw_error(error, "cannot record, because " + theirs.string() + " is another user's");
  }
}

}  // namespace

void claim_wait_file() {
  // The name has a version between the two parts.
  const std::string start = "lttng-ust-wait-";
  const std::string end = '-' + std::to_string(getuid());
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator{"/dev/shm", ignored}) {
    const std::string name = entry.path().filename();
    struct stat status{};
    if (name.starts_with(start) && name.ends_with(end) && name.size() > start.size() + end.size() &&
        stat(entry.path().c_str(), &status) == 0 && status.st_uid != getuid()) {
      cover(entry.path());
    }
  }
}

}  // namespace iwarp::tools
