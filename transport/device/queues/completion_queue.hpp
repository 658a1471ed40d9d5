// A completion queue. Any thread may use it; its lock is taken last.
#pragma once

#include <atomic>
#include <boost/circular_buffer.hpp>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "iwarp/work.hpp"
#include "transport/device/mutex.hpp"
#include "transport/device/progress.hpp"

namespace iwarp::device {

class CompletionQueue {
 public:
  // Called with the queue's lock held.
  struct Callbacks {
    std::function<void()> notified;  // once for each arm()
    std::function<void()> overflowed;
  };

  explicit CompletionQueue(std::size_t depth, Callbacks callbacks = {});

  // Gives `use` up to that many completions, under the lock, and returns how many. With nothing
  // ready, the calling thread does the network I/O and looks again.
  template <typename Use>
  std::size_t poll(std::size_t wanted, Use use) {
    std::size_t count = take(wanted, use);
    if (count < wanted && Progress::catch_up(engines())) count += take(wanted - count, use);
    if (count == 0 && wanted != 0) {
      look_for_more();
      count = take(wanted, use);
    }
    if (count != 0) empty_polls_.store(0, std::memory_order_relaxed);
    return count;
  }
  // Sleeps until something is ready. False if the deadline passed first.
  bool wait(std::chrono::steady_clock::time_point deadline);
  // Asks to be notified of the next completion, or of the next solicited or failed one.
  // The caller says Progress::stop_spinning() if the program may sleep next.
  void arm(bool solicited_only);
  // Throws if more than `depth` completions are waiting.
  void resize(std::size_t depth);

  // One of its queue pairs has a connection there.
  void depend_on(EngineSet engine) { engines_.fetch_or(engine, std::memory_order_relaxed); }
  // False if there is no room, now or earlier. Polling the completion decrements `unpolled`.
  bool push(const Completion& completion, std::atomic<std::uint32_t>* unpolled);
  // Drops what a queue pair left behind.
  void forget(std::uint32_t queue_pair);

 private:
  enum class Armed : std::uint8_t { no, for_solicited, for_any };
  struct Entry {
    Completion completion;
    std::atomic<std::uint32_t>* unpolled;
  };

  template <typename Use>
  std::size_t take(std::size_t wanted, Use& use) {
    if (empty_.load(std::memory_order_acquire)) return 0;
    const std::scoped_lock lock{mutex_};
    const std::size_t count = std::min(wanted, entries_.size());
    for (std::size_t taken = 0; taken < count; ++taken, entries_.pop_front()) {
      const Entry& entry = entries_.front();
      use(entry.completion);
      if (entry.unpolled != nullptr) entry.unpolled->fetch_sub(1, std::memory_order_relaxed);
    }
    empty_.store(entries_.empty(), std::memory_order_release);
    return count;
  }
  void look_for_more();
  EngineSet engines() const { return engines_.load(std::memory_order_relaxed); }

  Callbacks callbacks_;
  Mutex mutex_;
  std::condition_variable_any ready_;
  unsigned sleepers_ = 0;
  boost::circular_buffer<Entry> entries_;
  std::atomic<bool> empty_{true};  // spares a busy poller the lock
  Armed armed_ = Armed::no;
  std::atomic<std::uint32_t> empty_polls_{0};
  std::atomic<EngineSet> engines_{0};
  bool overflowed_ = false;
};

}  // namespace iwarp::device
