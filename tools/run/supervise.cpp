#include "tools/run/supervise.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "tools/run/keeper.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// All but job control, which must stop this process together with the program.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&signals, signal);
  return signals;
}

// The keeper passes each on, unless the program has had it already.
std::optional<ProgramEnd> relay_signals(const sigset_t& signals, int keeper) {
  const Descriptor received{checked(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd")};
  std::array<pollfd, 2> sources{{{received.get(), POLLIN}, {keeper, POLLIN}}};
  while (poll(sources.data(), sources.size(), -1) < 0 || sources[1].revents == 0) {
    signalfd_siginfo signal{};
    if (sources[0].revents == 0 || read(received.get(), &signal, sizeof signal) < 0) continue;
    if (signal.ssi_signo == SIGCHLD) continue;
    const ReceivedSignal message{static_cast<int>(signal.ssi_signo),
                                 static_cast<pid_t>(signal.ssi_pid)};
    send(keeper, &message, sizeof message, MSG_NOSIGNAL);
  }
  ProgramEnd end;
  ssize_t size = recv(keeper, &end, sizeof end, 0);
  // A keeper that leaves signals unread resets the socket, and that is reported ahead of its
  // message.
  if (size < 0) size = recv(keeper, &end, sizeof end, 0);
  return size == sizeof end ? std::optional{end} : std::nullopt;
}

}  // namespace

Supervised supervise(const Arguments& program, Recording& recording) {
  const sigset_t signals = signals_to_pass_on();
  sigset_t original;
  sigprocmask(SIG_BLOCK, &signals, &original);

  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "socketpair");
  Descriptor to_keeper{ends[0]};
  Descriptor to_command{ends[1]};
  const pid_t keeper = checked(fork(), "fork");
  if (keeper == 0) {
    to_keeper = {};
    run_keeper({program, original, recording, to_command.get()});
  }
  to_command = {};

  const std::optional<ProgramEnd> end = relay_signals(signals, to_keeper.get());
  if (end && end->is_outlived) return {end->wait_status, keeper};
  int keepers_status = 0;
  waitpid(keeper, &keepers_status, 0);
  if (end && end->exec_error != 0) throw ExecError{end->exec_error, program[0]};
  return {end ? end->wait_status
              : keepers_status};  // a keeper that is killed takes the program along
}

void exit_like(int wait_status) {
  if (WIFEXITED(wait_status)) std::exit(WEXITSTATUS(wait_status));

  const int signal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core must not replace the program's
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  std::exit(128 + signal);  // process 1 of a container cannot kill itself
}

}  // namespace iwarp::tools
