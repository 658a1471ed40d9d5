// The mutex of the data path, where a message takes a dozen locks. It is inline, and biased towards
// a thread that has it to itself.
#pragma once

#include <atomic>
#include <cstdint>

#include "transport/system/bias.hpp"

namespace iwarp {

class Mutex {
 public:
  bool try_lock() { return bias_.try_enter_once() || try_lock_word(); }

  void lock() {
    if (!bias_.try_enter_once()) lock_word();
  }

  void unlock() {
    if (is_held_by_word_) [[unlikely]] {
      return unlock_word();
    }
    bias_.leave_once();
  }

 private:
  enum class State : std::uint32_t { free, held, awaited };

  bool try_take_word();
  bool try_lock_word();
  void lock_word();
  void unlock_word();
  void free_word();

  Bias bias_;
  std::atomic<State> word_{State::free};
  bool is_held_by_word_ = false;  // only the holder uses it
};

}  // namespace iwarp
