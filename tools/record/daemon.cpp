#include "tools/record/daemon.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include "tools/common/errors.hpp"
#include "tools/common/temporary_directory.hpp"
#include "tools/common/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kDaemonTimeout{30};

// LTTng needs /dev/shm anyway, and unlike TMPDIR it is always short enough for a socket's path.
fs::path make_home() { return make_temporary_directory("iwarp", "/dev/shm"); }

std::string last_line_of(const fs::path& path) {
  std::ifstream file{path};
  std::string last = "it gave no reason";
  for (std::string line; std::getline(file, line);) last = line;
  return last;
}

// A group of its own, which its children inherit, lets one signal reach them all.
void prepare_daemon() {
  setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

// The daemon announces itself with SIGUSR1.
bool wait_until_ready() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGCHLD);
  const timespec limit{.tv_sec = kDaemonTimeout.count()};
  return TEMP_FAILURE_RETRY(sigtimedwait(&signals, nullptr, &limit)) == SIGUSR1;
}

}  // namespace

SessionDaemon::SessionDaemon() : home_{make_home()} {
  try {
    start();
  } catch (...) {
    stop();
    throw;
  }
}

SessionDaemon::~SessionDaemon() { stop(); }

void SessionDaemon::start() {
  setenv("LTTNG_HOME", home_.c_str(), 1);
  // The daemon does not wait for all of its children. This makes them ours to wait for.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const fs::path log_path = home_ / "daemon.log";
  const Descriptor log{checked(open(log_path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600), "log")};
  try {
    process_.emplace(Launch{.arguments = {"lttng-sessiond", "--no-kernel", "--sig-parent"},
                            .input = log.get(),
                            .output = log.get(),
                            .errors = log.get(),
                            .orphan_signal = SIGTERM,
                            .prepare = prepare_daemon});
  } catch (const ExecError& error) {
    throw std::runtime_error{std::string{error.what()} + " (it is in the package lttng-tools)"};
  }
  if (!wait_until_ready()) {
    throw std::runtime_error{"lttng-sessiond did not start: " + last_line_of(log_path)};
  }
}

// Of the sockets in there, LTTng opens to everybody only the one for programs.
void SessionDaemon::admit_other_users() const {
  for (const fs::path& directory : {home_ / ".lttng", home_}) {
    fs::permissions(directory,
                    fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec);
  }
}

void SessionDaemon::kill() const { killpg(process_->pid(), SIGKILL); }

void SessionDaemon::stop() {
  if (process_) {
    const auto all_have_ended = [this] {
      return process_->poll().has_value() && waitpid(-1, nullptr, WNOHANG) < 0;
    };
    process_->send(SIGTERM);
    if (!wait_until(all_have_ended, kDaemonTimeout)) {
      kill();
      if (!wait_until(all_have_ended, kDaemonTimeout)) say("a process of LTTng is still running");
    }
    process_.reset();
  }
  std::error_code ignored;
  fs::remove_all(home_, ignored);
}

}  // namespace iwarp::tools
