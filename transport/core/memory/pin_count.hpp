// How many accesses to a region or a window are under way. A pin is released by the thread that
// took it.
#pragma once

#include <atomic>
#include <cstdint>

#include "transport/system/back_off.hpp"
#include "transport/system/bias.hpp"

namespace iwarp::core {

class PinCount {
 public:
  // Waits while it is frozen.
  void add() {
    if (!bias_.try_enter()) add_shared();
  }

  void release() {
    if (!bias_.try_leave()) shared_.fetch_sub(1, std::memory_order_release);
  }

  // For a caller that has seen to it that later pins come to nothing, and holds `own` itself.
  void wait_for_others(std::uint32_t own = 0) {
    bias_.revoke();
    back_off_while([&] {
      const std::uint32_t biased = bias_.inside();  // first, since a pin may move to the other
      return biased + shared_.load() != own;
    });
  }

  // Succeeds if there is no pin.
  bool try_freeze() {
    std::uint32_t none = 0;
    if (!shared_.compare_exchange_strong(none, kFrozen)) return false;
    bias_.revoke();
    if (bias_.inside() == 0) return true;
    thaw();
    return false;
  }

  void thaw() { shared_.fetch_sub(kFrozen); }

  // For a forked child, which lacks the threads that held them. It dirties no page in vain.
  void forget_all() {
    if (shared_ != 0) shared_ = 0;
    if (bias_.inside() != 0) bias_.forget_who_is_inside();
  }

 private:
  static constexpr std::uint32_t kFrozen = 1U << 31;

  [[gnu::noinline]] void add_shared() {
    if ((shared_.fetch_add(1) & kFrozen) != 0) [[unlikely]] {
      back_off_while([this] { return (shared_.load() & kFrozen) != 0; });
    }
    bias_.count_use();
  }

  Bias bias_;
  std::atomic<std::uint32_t> shared_{0};
};

}  // namespace iwarp::core
