// A verb is no cancellation point, although the system calls under it are.
#pragma once

#include <pthread.h>

#include <atomic>

#include "transport/system/back_off.hpp"
#include "transport/system/bias.hpp"

namespace iwarp::dropin {

class CancellationOff {
 public:
  CancellationOff() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  CancellationOff(const CancellationOff&) = delete;
  CancellationOff& operator=(const CancellationOff&) = delete;
  ~CancellationOff() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

// For posting and polling, which never wait long and would spend a tenth of their time on the
// above. The thread that calls them most skips it, until the program first cancels any thread.
class DataPathCancellationOff {
 public:
  DataPathCancellationOff() {
    if (bias_.try_enter_once()) [[likely]] {
      if (!program_cancels_) [[likely]] {
        return;
      }
      bias_.leave_once();
    }
    before_ = turn_off();
  }
  DataPathCancellationOff(const DataPathCancellationOff&) = delete;
  DataPathCancellationOff& operator=(const DataPathCancellationOff&) = delete;
  ~DataPathCancellationOff() {
    if (before_ == kSkipped) [[likely]] {
      bias_.leave_once();
    } else {
      pthread_setcancelstate(before_, nullptr);
    }
  }

  static void before_cancelling() {
    program_cancels_ = true;
    if (bias_.favours_this_thread()) return;
    bias_.revoke();
    back_off_while([] { return bias_.inside() != 0; });
  }

  static void after_fork_in_child() {
    if (!bias_.favours_this_thread()) bias_.forget_who_is_inside();
  }

 private:
  static constexpr int kSkipped = -1;

  [[gnu::noinline]] static int turn_off() {
    if (!program_cancels_) bias_.count_use();
    int before = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
  }

  static inline constinit Bias bias_;
  static inline constinit std::atomic<bool> program_cancels_{false};
  int before_ = kSkipped;
};

}  // namespace iwarp::dropin
