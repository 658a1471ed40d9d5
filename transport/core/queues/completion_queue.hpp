// A completion queue. Any thread may use it; its lock is taken last.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "iwarp/work.hpp"
#include "transport/core/queues/fifo.hpp"
#include "transport/progress/progress.hpp"
#include "transport/system/mutex.hpp"
#include "transport/wire/datagram.hpp"

namespace iwarp::core {

struct WorkCompletion : Completion {
  std::uint32_t source = 0;  // the queue pair that sent it, if it is a datagram
  wire::PacketType packet_type = wire::PacketType::roce_v1;
};

class CompletionQueue {
 public:
  // Called with the queue's lock held.
  struct Callbacks {
    std::function<void()> notified;  // once for each arm()
    std::function<void()> overflowed;
  };

  explicit CompletionQueue(std::size_t depth, Callbacks callbacks = {});
  CompletionQueue(const CompletionQueue&) = delete;
  CompletionQueue& operator=(const CompletionQueue&) = delete;
  ~CompletionQueue();

  // Gives `use` up to that many completions, under the lock, and returns how many. With nothing
  // ready, the calling thread does the network I/O and looks again.
  template <typename Use>
  std::size_t poll(std::size_t wanted, Use use) {
    std::size_t count = take(wanted, use);
    if (count < wanted && progress::catch_up(engines())) count += take(wanted - count, use);
    if (count == 0 && wanted != 0) {
      look_for_more();
      count = take(wanted, use);
    }
    if (count == 0) return 0;
    empty_polls_.store(0, std::memory_order_relaxed);
    const std::uint32_t finds = finds_.load(std::memory_order_relaxed) + 1;
    finds_.store(finds, std::memory_order_relaxed);
    if (finds % kFindsPerCheck == 0 || hands_over_.load(std::memory_order_relaxed)) after_finding();
    return count;
  }
  bool is_empty() const { return empty_.load(std::memory_order_acquire); }
  // Sleeps until something is ready. False if the deadline passed first.
  bool wait(progress::Time deadline);
  // Asks to be notified of the next completion, or of the next solicited or failed one.
  // The caller says progress::stop_spinning() if the program may sleep next.
  void arm(bool solicited_only);
  // Throws if more than `depth` completions are waiting.
  void resize(std::size_t depth);

  // Whoever takes the next completion may then wait without calling a verb.
  void hand_over_after_next() { hands_over_.store(true, std::memory_order_relaxed); }

  // One of its queue pairs has a connection there.
  void depend_on(progress::EngineSet engine) {
    engines_.fetch_or(engine, std::memory_order_relaxed);
  }

 private:
  friend class CompletionSource;

  static constexpr std::uint32_t kFindsPerCheck = 16;

  enum class Armed : std::uint8_t { no, for_solicited, for_any };
  // One for each source. It changes only under the lock.
  struct Account {
    std::atomic<std::uint32_t> unpolled{0};
    std::atomic<std::uint64_t> retired{0};
    // Its entries are skipped, and the last of them deletes it. So discarding takes no search.
    bool is_discarded = false;
  };
  struct Entry {
    WorkCompletion completion;
    Account* account;
    std::uint64_t retires;
  };

  template <typename Use>
  std::size_t take(std::size_t wanted, Use& use) {
    if (empty_.load(std::memory_order_acquire)) return 0;
    const std::scoped_lock lock{mutex_};
    const std::size_t count = std::min(wanted, waiting_);
    for (std::size_t taken = 0; taken < count; entries_.pop_front()) {
      const Entry& entry = entries_.front();
      if (drop_if_discarded(entry)) continue;
      use(entry.completion);
      ++taken;
      count_unpolled(*entry.account, -1);
      entry.account->retired.store(entry.retires, std::memory_order_relaxed);
    }
    set_waiting(waiting_ - count);
    return count;
  }
  static std::uint32_t count_unpolled(Account& account, int change) {
    const std::uint32_t count = account.unpolled.load(std::memory_order_relaxed) + change;
    account.unpolled.store(count, std::memory_order_relaxed);
    return count;
  }
  static bool drop_if_discarded(const Entry& entry) {
    if (!entry.account->is_discarded) return false;
    if (count_unpolled(*entry.account, -1) == 0) delete entry.account;
    return true;
  }
  void set_waiting(std::size_t count) {
    waiting_ = count;
    empty_.store(count == 0, std::memory_order_release);
  }
  template <typename Fill>
  bool push(Account& account, std::uint64_t retires, Fill fill) {
    const std::scoped_lock lock{mutex_};
    if ((overflowed_ || waiting_ == depth_ || entries_.full()) && !make_room()) return false;
    Entry& entry = entries_.push_back();
    new (&entry.completion) WorkCompletion;
    entry.account = &account;
    entry.retires = retires;
    fill(entry.completion);
    count_unpolled(account, 1);
    set_waiting(waiting_ + 1);
    if (sleepers_ != 0 || armed_ != Armed::no) announce(entry.completion);
    return true;
  }
  bool make_room();
  void announce(const Completion& completion);
  // Takes the account if it has entries.
  void discard(std::unique_ptr<Account>& account);
  void set_capacity(std::size_t capacity);
  void look_for_more();
  void after_finding();
  progress::EngineSet engines() const { return engines_.load(std::memory_order_relaxed); }

  Callbacks callbacks_;
  Mutex mutex_;
  std::condition_variable_any ready_;
  unsigned sleepers_ = 0;
  std::size_t depth_;
  Fifo<Entry> entries_;
  std::size_t waiting_ = 0;        // entries that are not discarded
  std::atomic<bool> empty_{true};  // spares a busy poller the lock
  Armed armed_ = Armed::no;
  std::atomic<std::uint32_t> empty_polls_{0};
  std::atomic<std::uint32_t> finds_{0};  // polls that were not empty, since it was last armed
  std::atomic<progress::Time> checked_at_{};
  std::atomic<bool> hands_over_{false};
  std::atomic<progress::EngineSet> engines_{0};
  bool overflowed_ = false;
};

// A work queue's way into its completion queue.
class CompletionSource {
 public:
  explicit CompletionSource(std::shared_ptr<CompletionQueue> queue) : queue_{std::move(queue)} {}
  CompletionSource(const CompletionSource&) = delete;
  CompletionSource& operator=(const CompletionSource&) = delete;
  ~CompletionSource() { queue_->discard(account_); }

  CompletionQueue& queue() const { return *queue_; }
  // False if there is no room, now or earlier. Polling the completion sets retired() to `retires`.
  // `fill` sets the fields of an empty one, in its place.
  template <typename Fill>
  bool push(std::uint64_t retires, Fill fill) {
    return queue_->push(*account_, retires, fill);
  }
  std::uint32_t unpolled() const { return account_->unpolled.load(std::memory_order_relaxed); }
  std::uint64_t retired() const { return account_->retired.load(std::memory_order_relaxed); }
  // Drops its completions that have not been polled.
  void discard(std::uint64_t retires = 0);

 private:
  using Account = CompletionQueue::Account;

  std::shared_ptr<CompletionQueue> queue_;
  std::unique_ptr<Account> account_ = std::make_unique<Account>();
};

}  // namespace iwarp::core
