// Many programs free an event channel right after their event thread has acknowledged the last
// event, while that thread is on its way back to the channel. Closing a real channel takes long
// enough for it to get there and block. Closing ours would not, and the thread would fail.
#pragma once

#include <sys/types.h>

#include <ctime>

#include "transport/dropin/event_queue.hpp"

namespace iwarp::dropin {

class EventThread {
 public:
  static EventThread current();

  // Waits while the thread is ready to run, has not run for long, and is not yet waiting for
  // events.
  void let_return_to(const Readiness& channel) const;

 private:
  pid_t id_ = 0;
  clockid_t cpu_clock_ = 0;
};

}  // namespace iwarp::dropin
