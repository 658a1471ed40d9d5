// The deadlines of an engine's slots, behind one timerfd. Its engine locks it.
#pragma once

#include <optional>
#include <set>

#include "transport/progress/clock.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::progress {

struct Slot;

class TimerQueue {
 public:
  using Deadlines = std::set<std::pair<Time, Slot*>>;
  // Each slot keeps one, so that a recurring deadline allocates nothing.
  using SpareNode = Deadlines::node_type;

  TimerQueue();

  Descriptor& descriptor() { return timer_; }
  void move(Slot& slot, std::optional<Time> from, std::optional<Time> to);
  // Once the timer has fired: one slot after another, and then null.
  Slot* take_due(Time now);

 private:
  void arm();

  Descriptor timer_;
  Deadlines deadlines_;
  std::optional<Time> fires_;
};

}  // namespace iwarp::progress
