#include "tools/common/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

void redirect(int from, int to) {
  if (from < 0) return;
  dup2(from, to);
  fcntl(to, F_SETFD, 0);  // dup2 leaves close-on-exec set if the two are the same
}

[[noreturn]] void become(const Launch& launch, pid_t parent, int error_pipe) {
  try {
    prctl(PR_SET_PDEATHSIG, launch.orphan_signal);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    redirect(launch.input, STDIN_FILENO);
    redirect(launch.output, STDOUT_FILENO);
    redirect(launch.errors, STDERR_FILENO);
    if (launch.prepare) launch.prepare();
    exec(launch.arguments);
  } catch (const std::system_error& failure) {
    const int error = failure.code().value();
    std::ignore = write(error_pipe, &error, sizeof error);
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

void exec(const Arguments& arguments) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  execvp(arguments.at(0).c_str(), pointers.data());
  throw ExecError{errno, arguments[0]};
}

Child::Child(const Launch& launch) : orphan_signal_{launch.orphan_signal} {
  // A successful exec closes this pipe; a failed one sends its errno.
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC), "pipe");
  const Descriptor reader{ends[0]};
  Descriptor writer{ends[1]};

  const pid_t parent = getpid();
  pid_ = checked(fork(), "fork");
  if (pid_ == 0) become(launch, parent, writer.get());

  writer = {};
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reader.get(), &error, sizeof error)) == sizeof error) {
    reap(0);
    throw ExecError{error, launch.arguments[0]};
  }
}

Child::~Child() {
  send(orphan_signal_);
  reap(0);
}

void Child::send(int signal) const {
  if (!status_) kill(pid_, signal);
}

std::optional<int> Child::poll() {
  reap(WNOHANG);
  return status_;
}

int Child::wait() {
  reap(0);
  return status_.value();
}

void Child::reap(int options) {
  int status = 0;
  if (!status_ && TEMP_FAILURE_RETRY(waitpid(pid_, &status, options)) == pid_) status_ = status;
}

}  // namespace iwarp::tools
