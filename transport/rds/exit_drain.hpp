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
  // How often show_life() must be called.
  static constexpr std::chrono::milliseconds kHeartbeat{50};

  // `thread_bell` wakes the node's thread.
  explicit ExitDrain(const Bell& thread_bell);
  ExitDrain(const ExitDrain&) = delete;
  ExitDrain& operator=(const ExitDrain&) = delete;
  ~ExitDrain();

  // For the node's thread.
  bool is_wanted() const { return state_ == State::wanted; }
  void show_life() { has_shown_life_ = true; }
  void finish() { state_ = State::finished; }

 private:
  enum class State : std::uint8_t { idle, wanted, finished };

  static void drain_all();
  void request();
  void await();

  const Bell& thread_bell_;
  std::atomic<State> state_{State::idle};
  std::atomic<bool> has_shown_life_{false};
};

}  // namespace iwarp::rds
