#include "tools/record/recording.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/record/protocol.hpp"
#include "tools/record/wait_file.hpp"
#include "trace/probes/loader.hpp"
#include "trace/probes/recorder.hpp"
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

// LTTng makes a user's buffers for the first process that asks, and tells nobody if it cannot. So
// one asks now, before the program has had a chance to fill /dev/shm.
bool can_record_a_process() {
  const pid_t child = checked(fork(), "fork");
  if (child == 0) _exit(trace::load_probes() && trace::is_recorded() ? EXIT_SUCCESS : EXIT_FAILURE);
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

}  // namespace

Recording::Recording(const fs::path& directory, Detail detail) {
  const fs::path program = installed("libexec/iwarp-recorder");
  installed("lib/libiwarp-lttng.so");
  // Children cannot be waited for while SIGCHLD is ignored.
  std::signal(SIGCHLD, SIG_DFL);

  claim_wait_file();

  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  control_socket_ = Descriptor{ends[0]};
  Descriptor far_end{ends[1]};

  trace_ = claim_subdirectory(directory);
  recorder_.emplace(Launch{
      .arguments = {program, trace_, detail == Detail::messages ? kWithMessages : kWithoutMessages},
      .input = far_end.get(),
      .output = far_end.get(),
      .orphan_signal = 0,
      .prepare = detach});
  far_end = {};

  const std::string answer = read_line(control_socket_.get());
  if (!answer.starts_with(kReady)) {
    rmdir(trace_.c_str());
    throw std::runtime_error{"cannot start recording: " +
                             (answer.empty() ? program.string() + " ended early" : answer)};
  }
  trace::set_recording_variables(answer.substr(kReady.size()).c_str());
  if (!can_record_a_process()) {
    control_socket_ = {};
    recorder_.reset();
    fs::remove_all(trace_);
    throw std::runtime_error{"cannot start recording: LTTng makes no buffers; is /dev/shm full?"};
  }
}

void Recording::detach_until(const std::function<void()>& all_have_ended) const {
  dup2(control_socket_.get(), STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  send(STDIN_FILENO, &kDetach, 1, MSG_NOSIGNAL);
  all_have_ended();
  send(STDIN_FILENO, &kAllHaveEnded, 1, MSG_NOSIGNAL);
}

}  // namespace iwarp::tools
