#include "transport/system/mutex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/system/back_off.hpp"

namespace iwarp {

bool Mutex::try_take_word() {
  State expected = State::free;
  return word_.compare_exchange_strong(expected, State::held, std::memory_order_acquire);
}

bool Mutex::try_lock_word() {
  if (!try_take_word()) return false;
  bias_.revoke();
  if (bias_.inside() == 0) return is_held_by_word_ = true;
  free_word();
  return false;
}

void Mutex::lock_word() {
  if (!try_take_word()) [[unlikely]] {
    while (word_.exchange(State::awaited, std::memory_order_acquire) != State::free)
      ::syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, State::awaited, nullptr);
  }
  bias_.revoke();
  if (bias_.inside() != 0) [[unlikely]] {
    back_off_while([this] { return bias_.inside() != 0; });
  }
  is_held_by_word_ = true;
}

void Mutex::unlock_word() {
  is_held_by_word_ = false;
  free_word();
}

// A grant is made with the word held, so the next to take that sees it.
void Mutex::free_word() {
  bias_.count_use();
  if (word_.exchange(State::free, std::memory_order_release) == State::awaited) [[unlikely]] {
    ::syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
  }
}

}  // namespace iwarp
