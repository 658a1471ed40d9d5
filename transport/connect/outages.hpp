// Takes the device's port down, or the device away, and brings it back, as the faults say.
// Any thread may call it. Its lock is taken first of all.
#pragma once

#include <infiniband/verbs.h>

#include <functional>
#include <memory>
#include <mutex>

#include "transport/faults/plan.hpp"
#include "transport/progress/progress.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::connect {

// The asynchronous event that marks an outage's beginning or end. A device returns without one.
std::optional<ibv_event_type> event_of(const faults::Fault& outage, bool begins);

class Outages final : public progress::EventHandler {
 public:
  // Told of each beginning and end, before the connections are.
  using Observer = std::function<void(const faults::Fault& cause, bool begins)>;

  // The device's clock starts now, for those that are `timed` by it.
  static std::shared_ptr<Outages> start(std::shared_ptr<faults::Plan> plan, Observer observer,
                                        std::vector<const faults::Fault*> timed);
  Outages(std::shared_ptr<faults::Plan> plan, Observer observer,
          std::vector<const faults::Fault*> timed);

  // If it is due, it has begun on return.
  void add(const faults::Fault& timed);
  bool is_inherited() const { return generation_ != fork_generation(); }
  void stop();

  void service(bool hung_up) override;
  void close_at_exit(bool /*is_final*/) override { stop(); }

 private:
  void begin(const faults::Fault& fault, cm::Time now);
  void end();
  void sort_timed();
  cm::Time time_of(const faults::Fault& timed) const;

  std::shared_ptr<faults::Plan> plan_;
  Observer observer_;
  cm::Time started_ = progress::now();
  unsigned generation_ = fork_generation();

  std::mutex mutex_;
  progress::Registration registration_;
  std::vector<const faults::Fault*> timed_;  // the next one last
  std::optional<cm::Time> ends_at_;
};

}  // namespace iwarp::connect
