// Deadlines, and waking the thread that waits for one.
#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "iwarp/rds.hpp"
#include "transport/rds/call_failed.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::rds {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
inline constexpr Time kNever = Time::max();

inline Time deadline_after(Timeout timeout) {
  if (timeout == kForever) return kNever;
  const Time now = Clock::now();
  return timeout < kNever - now ? now + timeout : kNever;
}

// False if the time ran out or a signal came.
inline bool poll_until(std::span<pollfd> watched, Time deadline) {
  const auto left = std::max(deadline - Clock::now(), Clock::duration::zero());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
  const timespec timeout{seconds.count(), std::chrono::nanoseconds{left - seconds}.count()};
  return ::ppoll(watched.data(), watched.size(), deadline == kNever ? nullptr : &timeout, nullptr) >
         0;
}

// Ends another thread's poll.
class Doorbell {
 public:
  int fd() const { return fd_.get(); }
  void ring() const { ::eventfd_write(fd(), 1); }
  void silence() const {
    eventfd_t rings = 0;
    ::eventfd_read(fd(), &rings);
  }

 private:
  Descriptor fd_{must(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
};

// When the node's thread must next look at its timers. Used under the node's lock.
class Alarm {
 public:
  void set(Time time) {
    if (time >= time_) return;
    time_ = time;
    if (sleeper_) doorbell_.ring();
  }
  // For the thread. Once it is due, every timer that is still running must set it again.
  bool take_if_due(Time now) {
    if (now < time_) return false;
    time_ = kNever;
    return true;
  }
  Time time() const { return time_; }
  void set_sleeping(bool sleeping) { sleeper_ = sleeping; }
  const Doorbell& doorbell() const { return doorbell_; }

 private:
  Time time_ = kNever;
  bool sleeper_ = false;
  Doorbell doorbell_;
};

}  // namespace iwarp::rds
