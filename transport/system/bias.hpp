// Biased locking. An object that one thread uses over and over lets that thread in with plain loads
// and stores, where a message would otherwise take thirty locked instructions. Any other thread
// pays instead: it revokes the bias with membarrier(2).
//
// An object favours one thread for life, so that no other ever writes the count.
#pragma once

#include <atomic>
#include <cstdint>

namespace iwarp {

class Bias {
 public:
  // True if the caller has been counted in. Otherwise it must take the slow way.
  bool try_enter() {
    if (owner_.load(std::memory_order_relaxed) != this_thread()) return false;
    const std::uint32_t before = inside_.load(std::memory_order_acquire);
    inside_.store(before + 1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // revoke() makes it a full one
    if (owner_.load(std::memory_order_acquire) == this_thread()) [[likely]] {
      return true;
    }
    inside_.store(before, std::memory_order_release);
    return false;
  }

  // The same, but false also if it is inside already. It then needs no count to leave.
  bool try_enter_once() {
    const void* const self = this_thread();
    if (owner_.load(std::memory_order_relaxed) != self || inside() != 0) [[unlikely]] {
      return false;
    }
    inside_.store(1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (owner_.load(std::memory_order_acquire) == self) [[likely]] {
      return true;
    }
    leave_once();
    return false;
  }
  void leave_once() { inside_.store(0, std::memory_order_release); }

  // False if the caller is not counted in.
  bool try_leave() {
    if (!favours_this_thread()) return false;
    const std::uint32_t count = inside_.load(std::memory_order_relaxed);
    if (count == 0) return false;
    inside_.store(count - 1, std::memory_order_release);
    return true;
  }

  // For each use the slow way. Enough of them in a row grant the bias.
  void count_use() {
    const void* favoured = favoured_.load(std::memory_order_relaxed);
    if (favoured != nullptr && favoured != this_thread()) return;
    const std::uint32_t uses = uses_.load(std::memory_order_relaxed) + 1;
    uses_.store(uses, std::memory_order_relaxed);
    if (uses >= kUsesForBias) [[unlikely]] {
      grant();
    }
  }

  // Nobody enters afterwards, until the next grant, and inside() can be believed.
  void revoke() {
    if (favoured_.load() == nullptr || favours_this_thread()) return;
    uses_.store(0, std::memory_order_relaxed);
    if (owner_.load() != nullptr) [[unlikely]] {
      take_from_owner();
    }
  }

  std::uint32_t inside() const { return inside_.load(std::memory_order_acquire); }
  bool favours_this_thread() const {
    return favoured_.load(std::memory_order_relaxed) == this_thread();
  }
  // For a forked child.
  void forget_who_is_inside() { inside_ = 0; }

  // Their savings pay for a revocation several times over.
  static constexpr std::uint32_t kUsesForBias = 4096;

 private:
  static const void* this_thread() { return __builtin_thread_pointer(); }
  void grant();
  void take_from_owner();

  std::atomic<const void*> owner_{nullptr};  // the favoured thread, while it has the bias
  std::atomic<const void*> favoured_{nullptr};
  std::atomic<std::uint32_t> inside_{0};
  std::atomic<std::uint32_t> uses_{0};
};

}  // namespace iwarp
