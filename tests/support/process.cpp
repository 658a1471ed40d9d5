#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ostream>
#include <system_error>

#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

// Unlike a pipe, a file never blocks its writer and can be read at any time.
int memory_file(const std::string& content = {}) {
  const int fd = memfd_create("iwarp-test", MFD_CLOEXEC);
  if (fd < 0 || pwrite(fd, content.data(), content.size(), 0) != std::ssize(content) ||
      fcntl(fd, F_SETFL, O_APPEND) != 0) {
    throw std::system_error{errno, std::generic_category(), "memory file"};
  }
  return fd;
}

std::string content_of(int fd) { return read_file("/proc/self/fd/" + std::to_string(fd)); }

Arguments environment_with(const std::map<std::string, std::string>& changes) {
  Arguments entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> pointers_to(Arguments& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Leaves the zombie in place, so that its id cannot be reused while we may still signal it.
siginfo_t peek_at_end(pid_t pid) {
  siginfo_t info{};
  waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

}  // namespace

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  if (result.timed_out) {
    stream << "timed out";
  } else if (result.signal != 0) {
    stream << "killed by signal " << result.signal;
  } else {
    stream << "exit code " << result.exit_code;
  }
  return stream << "\n--- stdout\n" << result.out << "--- stderr\n" << result.err;
}

Process::Process(const Command& command) : out_{memory_file()}, err_{memory_file()} {
  const int in = memory_file(command.input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_, STDERR_FILENO);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }

  // A test run from a background job would otherwise hand down an ignored SIGINT.
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  Arguments arguments = command.arguments;
  Arguments environment = environment_with(command.environment);
  const int error = posix_spawnp(&pid_, arguments.at(0).c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(in);
  if (error != 0) {
    close(out_);
    close(err_);
    throw std::system_error{error, std::generic_category(), "cannot run " + arguments[0]};
  }
}

Process::~Process() {
  end_group();
  waitpid(pid_, nullptr, 0);
  close(out_);
  close(err_);
}

bool Process::running() const { return peek_at_end(pid_).si_pid == 0; }
std::string Process::out() const { return content_of(out_); }
std::string Process::err() const { return content_of(err_); }
void Process::send(int signal) const { kill(pid_, signal); }

Result Process::wait(std::chrono::milliseconds limit) {
  Result result;
  if (wait_until([this] { return !running(); }, limit)) {
    const siginfo_t end = peek_at_end(pid_);
    (end.si_code == CLD_EXITED ? result.exit_code : result.signal) = end.si_status;
  } else {
    result.timed_out = true;
    end_group();
  }
  result.out = out();
  result.err = err();
  return result;
}

void Process::end_group() const {
  kill(-pid_, SIGTERM);
  std::ignore = wait_until([this] { return !running(); }, std::chrono::seconds{3});
  kill(-pid_, SIGKILL);
}

Result run(const Command& command, std::chrono::milliseconds limit) {
  return Process{command}.wait(limit);
}

}  // namespace iwarp::test
