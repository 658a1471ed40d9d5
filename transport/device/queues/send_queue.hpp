// The requests posted to a queue pair's send queue, until they complete. Its queue pair locks it.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/work.hpp"

namespace iwarp::device {

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::fetch_add || operation == Operation::compare_swap;
}
constexpr bool awaits_response(Operation operation) {
  return operation == Operation::read || is_atomic(operation);
}

struct PostedSend {
  SendRequest request;  // its slices are the queue's copy
  Bytes inlined;
  std::uint32_t length = 0;
  std::uint32_t msn = 0;  // of a Read or an atomic, once it is framed
  Status status = Status::success;
  // A Write that is followed by an empty Read, whose response proves that it has landed.
  bool confirmed = false;

  bool is_answered() const { return confirmed || awaits_response(request.operation); }
};

// Requests are known by their position in the order of posting.
class SendQueue {
 public:
  explicit SendQueue(const QueueSizes& sizes);

  // Returns its length. Throws if the request is malformed.
  std::uint32_t check(const SendRequest& request) const;
  // Also throws if the queue is full.
  PostedSend& push(const SendRequest& request);
  void pop() {
    head_index_ = index_of(head_ + 1);
    ++head_;
  }

  std::size_t room() const {
    return depth_ - (tail_ - head_) - unpolled_.load(std::memory_order_relaxed);
  }
  std::uint64_t head() const { return head_; }
  std::uint64_t tail() const { return tail_; }
  PostedSend& at(std::uint64_t position) { return entries_[index_of(position)]; }

  // A request keeps its place until its completion is polled, as on an adapter. That is how a
  // program can know that its completion queue will not overflow.
  std::atomic<std::uint32_t>& unpolled() { return unpolled_; }

 private:
  static bool is_inlined(const SendRequest& request);
  // For a position from the head to the tail. A division would cost more than the rest of a post.
  std::size_t index_of(std::uint64_t position) const {
    const std::size_t index = head_index_ + (position - head_);
    return index < depth_ ? index : index - depth_;
  }

  std::size_t depth_;
  std::uint32_t max_slices_;
  std::uint32_t max_inline_;
  std::vector<PostedSend> entries_;
  std::vector<Slice> slices_;            // max_slices_ for each entry
  std::vector<std::byte> inline_bytes_;  // max_inline_ for each entry
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::size_t head_index_ = 0;
  std::atomic<std::uint32_t> unpolled_{0};
};

}  // namespace iwarp::device
