// The mutex of the data path, where a message takes a dozen locks. It is inline, and biased towards
// a thread that has it to itself.
#pragma once

#include <atomic>
#include <cstdint>

#include "transport/system/bias.hpp"

namespace iwarp {

class Mutex {
 public:
  bool try_lock() { return enters_by_bias() || try_lock_word(); }

  void lock() {
    if (!enters_by_bias()) lock_word();
  }

  void unlock() {
    if (!bias_.try_leave()) unlock_word();
  }

 private:
  enum class State : std::uint32_t { free, held, awaited };

  bool enters_by_bias() { return bias_.inside() == 0 && bias_.try_enter(); }
  bool try_take_word();
  bool try_lock_word();
  void lock_word();
  void unlock_word();

  Bias bias_;
  std::atomic<State> word_{State::free};
};

}  // namespace iwarp
