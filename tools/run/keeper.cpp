#include "tools/run/keeper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <string_view>

#include "tools/common/errors.hpp"
#include "tools/common/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// For processes that were told to end together with the program.
constexpr std::chrono::seconds kTimeToFollow{1};

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// A pkill that found both the command and us would look like a signal to the group.
void take_another_name() {
  constexpr std::string_view name = "(keeper)";
  std::ifstream words{"/proc/self/cmdline"};
  const auto size = std::distance(std::istreambuf_iterator<char>{words}, {});
  std::fill_n(program_invocation_name, size, '\0');
  if (size > std::ssize(name)) name.copy(program_invocation_name, name.size());
  prctl(PR_SET_NAME, std::string{name}.c_str());
}

// Linux signals a group from its newest member to its oldest, so ours is here before we are told.
bool was_sent_to_the_group(const ReceivedSignal& signal) {
  const sigset_t wanted = set_of(signal.number);
  const timespec no_wait{};
  siginfo_t own{};
  return sigtimedwait(&wanted, &own, &no_wait) > 0 && own.si_pid == signal.sender;
}

// False if the command is gone.
bool pass_on_signal(int command, pid_t program) {
  ReceivedSignal signal{};
  if (recv(command, &signal, sizeof signal, 0) != sizeof signal) return false;
  if (!was_sent_to_the_group(signal) || getpgid(program) != getpgrp()) kill(program, signal.number);
  return true;
}

// Reaps orphans on the way.
int wait_for_program(pid_t program, int command) {
  const sigset_t child_signal = set_of(SIGCHLD);
  const Descriptor children{checked(signalfd(-1, &child_signal, SFD_NONBLOCK), "signalfd")};
  std::array<pollfd, 2> sources{{{children.get(), POLLIN}, {command, POLLIN}}};
  for (;;) {
    signalfd_siginfo ignored{};
    std::ignore = read(children.get(), &ignored, sizeof ignored);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program) return status;
    }
    if (poll(sources.data(), sources.size(), -1) > 0 && sources[1].revents != 0 &&
        !pass_on_signal(command, program)) {
      kill(program, SIGKILL);
      sources[1].fd = -1;
    }
  }
}

bool all_have_ended() {
  pid_t ended = 1;
  while (ended > 0) ended = waitpid(-1, nullptr, WNOHANG);
  return ended < 0;
}

// Nothing that was meant for the program's group must end the recording, but a SIGTERM for us does.
void leave_the_command() {
  setsid();
  std::ignore = chdir("/");
  std::signal(SIGTERM, SIG_IGN);  // drops one that is pending
  std::signal(SIGTERM, SIG_DFL);
  const sigset_t terminate = set_of(SIGTERM);
  sigprocmask(SIG_UNBLOCK, &terminate, nullptr);
}

void tell(int command, const ProgramEnd& end) { send(command, &end, sizeof end, MSG_NOSIGNAL); }

void keep(const KeeperTask& task) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  take_another_name();
  const Child child{{.arguments = task.program,
                     .prepare = [&] { sigprocmask(SIG_SETMASK, &task.programs_mask, nullptr); }}};
  const int status = wait_for_program(child.pid(), task.command);
  // When process 1 of a container ends, so do all the others.
  const bool is_outlived = !wait_until(all_have_ended, kTimeToFollow) && getppid() != 1;
  if (is_outlived) leave_the_command();
  tell(task.command, {.wait_status = status, .is_outlived = is_outlived});
  if (is_outlived) {
    task.recording.detach_until([] {
      while (wait(nullptr) > 0) {
      }
    });
  }
  _exit(EXIT_SUCCESS);  // `child` has been reaped
}

}  // namespace

void run_keeper(const KeeperTask& task) {
  try {
    keep(task);
  } catch (const ExecError& error) {
    tell(task.command, {.exec_error = error.code().value()});
  } catch (const std::exception& error) {
    say(error.what());
  }
  _exit(kExitCouldNotWork);
}

}  // namespace iwarp::tools
