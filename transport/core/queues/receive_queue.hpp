// Posted receives, of one queue pair or shared by several. Any thread may use it.
#pragma once

#include <boost/intrusive/list.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "transport/core/channel.hpp"
#include "transport/core/device.hpp"
#include "transport/core/memory/slices.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::core {

class ReceiveQueue;

// One that has been taken from that queue.
struct Receive {
  explicit Receive(const ReceiveQueue& queue);

  std::uint64_t id = 0;
  std::uint32_t capacity = 0;
  std::uint32_t slice_count = 0;
  std::unique_ptr<Slice[]> slices;
};

class ReceiveQueue {
 public:
  // A queue pair's place among those that wait for a receive.
  class Waiter : public boost::intrusive::list_base_hook<> {
   public:
    // For its owner, once it has waited.
    void wake() const { channel_->wake(); }

   private:
    friend ReceiveQueue;
    Channel* channel_ = nullptr;  // set under the queue's lock
  };

  // `ran_low` is called, with the lock held, when the limit is crossed.
  ReceiveQueue(std::shared_ptr<Domain> domain, std::uint32_t depth, std::uint32_t max_slices,
               std::function<void()> ran_low = {});

  const Domain& domain() const { return *domain_; }
  std::uint32_t max_slices() const { return max_slices_; }

  // Returns the room that the request offers. Throws if the queue is full.
  std::uint32_t post(const ReceiveRequest& request);
  // Throws unless they can all be posted now.
  void check(std::span<const ReceiveRequest> requests) const;
  // Takes the oldest receive. If there is none and `channel` is given, `waiter` joins the line:
  // each post wakes the channel of one.
  bool take(Receive& receive, Waiter& waiter, Channel* channel);
  // It will take no more.
  void withdraw(Waiter& waiter);

  // A limit asks once for ran_low(), when fewer receives remain; 0 cancels. Changes nothing if it
  // throws.
  void modify(std::optional<std::uint32_t> depth, std::optional<std::uint32_t> limit);
  std::uint32_t depth() const;
  std::uint32_t limit() const;
  std::size_t size() const {
    const std::scoped_lock lock{mutex_};
    return count_;
  }

 private:
  struct Entry {
    std::uint64_t id;
    std::uint32_t capacity;
    std::uint32_t slice_count;
  };

  void resize(std::uint32_t depth);
  void wake_next();

  std::shared_ptr<Domain> domain_;
  std::uint32_t depth_;
  std::uint32_t max_slices_;
  std::unique_ptr<std::function<void()>> ran_low_;  // only a shared queue has one

  mutable Mutex mutex_;
  std::vector<Entry> entries_;  // empty until the first post
  std::vector<Slice> slices_;   // max_slices_ for each entry
  std::size_t oldest_ = 0;
  std::size_t count_ = 0;
  std::uint32_t limit_ = 0;
  boost::intrusive::list<Waiter> waiters_;
};

// Throws unless a queue can be this deep and its requests this long.
void check_queue_size(std::uint32_t depth, std::uint32_t max_slices);

}  // namespace iwarp::core
