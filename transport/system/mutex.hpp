// A mutex whose uncontended paths are one inline instruction each. A message takes a dozen locks,
// just after a system call has emptied the branch predictor, and the calls into the C library that
// std::mutex makes were a measurable part of its latency.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

namespace iwarp {

class Mutex {
 public:
  bool try_lock() {
    State expected = State::free;
    return state_.compare_exchange_strong(expected, State::held, std::memory_order_acquire);
  }

  void lock() {
    if (!try_lock()) [[unlikely]] {
      wait();
    }
  }

  void unlock() {
    if (state_.exchange(State::free, std::memory_order_release) == State::awaited) [[unlikely]] {
      ::syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
    }
  }

 private:
  enum class State : std::uint32_t { free, held, awaited };

  [[gnu::noinline]] void wait() {
    while (state_.exchange(State::awaited, std::memory_order_acquire) != State::free) {
      ::syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, State::awaited, nullptr);
    }
  }

  std::atomic<State> state_{State::free};
};

}  // namespace iwarp
