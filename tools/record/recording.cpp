#include "tools/record/recording.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/record/protocol.hpp"
#include "tools/record/wait_file.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

// mkdir succeeds for one caller only, so runs that share a directory never share a trace.
fs::path claim_subdirectory(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  for (int number = 1; !error; ++number) {
    fs::path trace = directory / ("run-" + std::to_string(number));
    if (mkdir(trace.c_str(), 0777) == 0) {
      if (number > 1) say(directory.string() + " holds other runs; this one is " + trace.string());
      return trace;
    }
    if (errno != EEXIST) error.assign(errno, std::generic_category());
  }
  throw std::system_error{error, "cannot record into " + directory.string()};
}

// Shell scripts use the descriptors up to 9 by number, and would overwrite LTTng's. With these
// taken, LTTng's land higher.
void occupy_low_descriptors() {
  constexpr int last = 9;
  int fd = 0;
  do {
    fd = checked(open("/dev/null", O_RDONLY), "/dev/null");
  } while (fd <= last);
  close(fd);
}

// Out of reach of Ctrl-C, and free of an enclosing run's libraries.
void detach() {
  setsid();
  unsetenv("LD_PRELOAD");
}

std::string read_line(int fd) {
  std::string line;
  char next = 0;
  while (TEMP_FAILURE_RETRY(read(fd, &next, 1)) == 1 && next != '\n') line += next;
  return line;
}

void lead_children_to(const std::string& lttng_home) {
  setenv("LTTNG_HOME", lttng_home.c_str(), 1);
  // With full buffers, wait rather than drop events.
  setenv("LTTNG_UST_ALLOW_BLOCKING", "1", 1);
  // A program that stops waiting for the daemon, by default after 3 s, loses its first events.
  setenv("LTTNG_UST_REGISTER_TIMEOUT", "30000", 1);
  // Without this a forked child's events carry its parent's process id.
  preload("liblttng-ust-fork.so.1");
  // Without this a program that closes every descriptor takes LTTng's too, and aborts later.
  preload("liblttng-ust-fd.so.1");
}

}  // namespace

Recording::Recording(const fs::path& directory, Detail detail) {
  const fs::path program = installed("libexec/iwarp-recorder");
  // Children cannot be waited for while SIGCHLD is ignored.
  std::signal(SIGCHLD, SIG_DFL);

  claim_wait_file();
  occupy_low_descriptors();

  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  lifeline_ = Descriptor{ends[0]};
  Descriptor far_end{ends[1]};

  trace_ = claim_subdirectory(directory);
  recorder_.emplace(Launch{
      .arguments = {program, trace_, detail == Detail::messages ? kWithMessages : kWithoutMessages},
      .input = far_end.get(),
      .output = far_end.get(),
      .orphan_signal = 0,
      .prepare = detach});
  far_end = {};

  const std::string answer = read_line(lifeline_.get());
  if (!answer.starts_with(kReady)) {
    rmdir(trace_.c_str());
    throw std::runtime_error{"cannot start recording: " +
                             (answer.empty() ? program.string() + " ended early" : answer)};
  }
  lead_children_to(answer.substr(kReady.size()));
}

}  // namespace iwarp::tools
