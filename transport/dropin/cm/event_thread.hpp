// Many programs free an event channel right after their event thread has acknowledged the last
// event, while that thread is on its way back to the channel. Closing a real channel takes long
// enough for it to get there and block. Closing ours would not, and the thread would fail.
//
// Others destroy an id while that thread is between poll() and fetching the id's event. On an
// adapter the thread is there long before. Here it would find the event gone, and block for good.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <functional>

namespace iwarp::dropin {

class EventThread {
 public:
  static EventThread current();

  // Waits while the thread is ready to run, has not run for long, and has not arrived.
  void let_run_until(const std::function<bool()>& has_arrived) const;

 private:
  pid_t id_ = 0;
  clockid_t cpu_clock_ = 0;
};

}  // namespace iwarp::dropin
