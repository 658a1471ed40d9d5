// The core's completion queue, with the ways to wait for it. Any thread may use it.
#pragma once

#include <atomic>
#include <memory>

#include "transport/api/ready_descriptor.hpp"
#include "transport/core/queues/completion_queue.hpp"
#include "transport/progress/adaptive_spin.hpp"

namespace iwarp::api {

class CompletionQueueImpl {
 public:
  explicit CompletionQueueImpl(std::size_t depth);
  CompletionQueueImpl(const CompletionQueueImpl&) = delete;
  CompletionQueueImpl& operator=(const CompletionQueueImpl&) = delete;
  ~CompletionQueueImpl() { descriptor_->close(); }

  // Queue pairs keep it for longer than this object lasts.
  const std::shared_ptr<core::CompletionQueue>& queue() const { return queue_; }

  std::size_t poll(std::span<Completion> completions);
  std::optional<Completion> wait(std::chrono::milliseconds timeout);
  int descriptor();

 private:
  std::size_t take(std::span<Completion> completions);
  void update_descriptor();
  void arm();

  std::shared_ptr<ReadyDescriptor> descriptor_ = std::make_shared<ReadyDescriptor>();
  std::shared_ptr<core::CompletionQueue> queue_;
  // From then on, the queue is armed or the descriptor is readable.
  std::atomic<bool> has_descriptor_{false};
  progress::AdaptiveSpin spin_{std::chrono::microseconds{100}};
};

}  // namespace iwarp::api
