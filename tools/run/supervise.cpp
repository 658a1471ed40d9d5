#include "tools/run/supervise.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace iwarp::tools {
namespace {

// All but job control, which must stop this process together with the program.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&signals, signal);
  return signals;
}

bool program_needs(const siginfo_t& signal, pid_t program) {
  if (signal.si_signo == SIGCHLD) return false;
  if (signal.si_code != SI_KERNEL) return signal.si_pid != program;
  // A terminal signals the whole process group, except that a hang-up goes to the leader alone.
  return signal.si_signo == SIGHUP && getsid(0) == getpid();
}

}  // namespace

int supervise(const Arguments& program) {
  const sigset_t signals = signals_to_pass_on();
  sigset_t original;
  sigprocmask(SIG_BLOCK, &signals, &original);
  Child child{
      {.arguments = program, .prepare = [&] { sigprocmask(SIG_SETMASK, &original, nullptr); }}};

  while (!child.poll()) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) > 0 && program_needs(signal, child.pid())) {
      child.send(signal.si_signo);
    }
  }
  return child.wait();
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
