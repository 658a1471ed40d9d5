// Has exit() wait until a node that is still open has delivered its messages.
//
// exit() may come from a signal handler, in a thread that holds the node's lock. So the node's
// thread does the work, and the exiting one takes no such lock and waits only while it shows life.
#pragma once

#include <atomic>

#include "transport/rds/waiting.hpp"

namespace iwarp::rds {

class ExitDrain {
 public:
  // How often heartbeat() must be called.
  static constexpr std::chrono::milliseconds kHeartbeat{50};

  // `thread_doorbell` wakes the node's thread.
  explicit ExitDrain(const Doorbell& thread_doorbell);
  ExitDrain(const ExitDrain&) = delete;
  ExitDrain& operator=(const ExitDrain&) = delete;
  ~ExitDrain();

  // For the node's thread.
  bool is_wanted() const { return state_ == State::wanted; }
  void heartbeat() { has_had_heartbeat_ = true; }
  void finish() { state_ = State::finished; }

 private:
  enum class State : std::uint8_t { idle, wanted, finished };

  static void drain_all();
  void request();
  void await();

  const Doorbell& thread_doorbell_;
  std::atomic<State> state_{State::idle};
  std::atomic<bool> has_had_heartbeat_{false};
};

}  // namespace iwarp::rds
