// What happens around fork(), whose child has every lock and table but only one thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

namespace iwarp {

// In the order in which their locks are taken.
enum class ForkStage : std::uint8_t { dropin, rendezvous, raw_sockets, tables, engines };

inline constinit std::atomic<unsigned> forks_so_far{0};

// Differs between a process and each of its ancestors.
inline unsigned fork_generation() { return forks_so_far.load(std::memory_order_relaxed); }

// Has handlers called around each fork() while it lives. It must not be made or destroyed under a
// lock of its own stage or a later one.
class ForkHook {
 public:
  struct Handlers {
    std::function<void()> before;
    std::function<void()> in_child;
    std::function<void()> after;  // in both processes, last
  };

  ForkHook(ForkStage stage, Handlers handlers);
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  ForkStage stage_;
  std::list<Handlers>::iterator entry_;
};

// fork() takes it, so the child finds what it guards whole. `in_child` runs with it held.
class ForkSafeMutex : public std::mutex {
 public:
  explicit ForkSafeMutex(ForkStage stage, std::function<void()> in_child = {})
      : hook_{stage, {[this] { lock(); }, std::move(in_child), [this] { unlock(); }}} {}

 private:
  ForkHook hook_;
};

}  // namespace iwarp
