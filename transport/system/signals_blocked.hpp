#pragma once

#include <pthread.h>

#include <csignal>

namespace iwarp {

// While it lives the calling thread takes no signal, nor does any thread that it starts.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // Whether one is being kept waiting that would have ended a blocking read() with EINTR.
  bool hides_an_interruption() const {
    sigset_t pending;
    sigpending(&pending);
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction action{};
      if (sigismember(&pending, signal) == 1 && sigismember(&before_, signal) == 0 &&
          sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
          action.sa_handler != SIG_IGN && (action.sa_flags & SA_RESTART) == 0) {
        return true;
      }
    }
    return false;
  }

 private:
  sigset_t before_{};
};

}  // namespace iwarp
