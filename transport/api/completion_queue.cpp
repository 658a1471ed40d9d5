#include "transport/api/completion_queue.hpp"

#include "iwarp/queues.hpp"
#include "transport/core/queues/verbs_values.hpp"

namespace iwarp::api {

CompletionQueueImpl::CompletionQueueImpl(std::size_t depth)
    : queue_{std::make_shared<core::CompletionQueue>(
          depth, core::CompletionQueue::Callbacks{
                     .notified = [descriptor = descriptor_] { descriptor->set(true); }})} {}

// Field by field: see copy_slices().
[[gnu::flatten]] std::size_t CompletionQueueImpl::take(std::span<Completion> completions) {
  return queue_->poll(completions.size(),
                      [next = completions.begin()](const Completion& from) mutable {
                        auto& [id, status, operation, solicited, length, queue_pair, invalidated,
                               immediate, context] = *next++;
                        id = from.id;
                        status = from.status;
                        length = from.length;
                        immediate.reset();
                        if (from.immediate) immediate.emplace(*from.immediate);
                        operation = from.operation;
                        queue_pair = from.queue_pair;
                        context = from.context;
                        solicited = from.solicited;
                        invalidated = from.invalidated;
                      });
}

std::size_t CompletionQueueImpl::poll(std::span<Completion> completions) {
  const std::size_t count = take(completions);
  update_descriptor();
  return count;
}

std::optional<Completion> CompletionQueueImpl::wait(std::chrono::milliseconds timeout) {
  Completion completion;
  const auto take_one = [&] { return take({&completion, 1}) != 0; };
  bool has_one = take_one();
  if (!has_one && timeout > timeout.zero()) {
    const progress::Time deadline = progress::deadline_after(timeout);
    has_one = spin_.is_due() && spin_.until(take_one);
    while (!has_one && queue_->wait(deadline)) has_one = take_one();
  }
  update_descriptor();
  return has_one ? std::optional{completion} : std::nullopt;
}

int CompletionQueueImpl::descriptor() {
  const int fd = descriptor_->get();
  if (!has_descriptor_.exchange(true)) arm();
  return fd;
}

void CompletionQueueImpl::update_descriptor() {
  if (!has_descriptor_.load(std::memory_order_relaxed) || !queue_->is_empty()) return;
  descriptor_->set(false);
  arm();
}

void CompletionQueueImpl::arm() {
  queue_->arm(false);
  if (!queue_->is_empty()) descriptor_->set(true);  // it came too early to be notified of
  // The program may sleep on the descriptor next, where nothing tells us.
  progress::stop_spinning();
}

}  // namespace iwarp::api

namespace iwarp {

std::string_view to_string(Status status) {
  const auto index = static_cast<std::size_t>(status);
  return index < core::kStatuses.size() ? core::kStatuses[index].name : "unknown";
}

CompletionQueue::CompletionQueue(const Device& /*device*/, std::size_t depth)
    : Handle{std::make_shared<api::CompletionQueueImpl>(depth)} {}

std::size_t CompletionQueue::poll(std::span<Completion> completions) {
  return object()->poll(completions);
}

std::optional<Completion> CompletionQueue::wait(std::chrono::milliseconds timeout) {
  return object()->wait(timeout);
}

int CompletionQueue::descriptor() { return object()->descriptor(); }

}  // namespace iwarp
