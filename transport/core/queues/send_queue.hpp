// The requests posted to a queue pair's send queue, until they complete. Its queue pair locks it.
#pragma once

#include <span>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/work.hpp"

namespace iwarp::core {

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::fetch_add || operation == Operation::compare_swap;
}
constexpr bool awaits_response(Operation operation) {
  return operation == Operation::read || is_atomic(operation);
}

constexpr bool is_local(Operation operation) {
  return operation == Operation::bind_window || operation == Operation::invalidate_window;
}

struct PostedSend {
  SendRequest request;  // its slices are the queue's copy
  MutableBytes inlined;
  std::uint32_t length = 0;
  Status status = Status::success;
  bool has_given_up_place = false;
  bool is_atomic_write = false;  // to the channel it is a Write

  // For the channel, by which to tell the answer that is meant for it.
  std::uint32_t sequence = 0;
  std::uint32_t response_sequence = 0;
  std::uint64_t stream_end = 0;
};

// Requests are known by their position in the order of posting.
class SendQueue {
 public:
  explicit SendQueue(const QueueSizes& sizes);

  // Returns its length. Throws if the request is malformed.
  std::uint32_t check(const SendRequest& request) const;
  // The first gives the queue its memory. It grows if it must, which moves its entries.
  void push(const SendRequest& request, std::uint32_t length);
  void pop() {
    if (++head_index_ == capacity_) head_index_ = 0;
    ++head_;
  }

  // As the program asked.
  std::size_t depth() const { return depth_; }
  std::uint64_t head() const { return head_; }
  std::uint64_t tail() const { return tail_; }
  PostedSend& at(std::uint64_t position) { return entries_[index_of(position)]; }
  PostedSend& front() { return entries_[head_index_]; }

 private:
  static bool is_inlined(const SendRequest& request);
  // For a position from the head to the tail. A division would cost more than the rest of a post.
  std::size_t index_of(std::uint64_t position) const {
    const std::size_t index = head_index_ + (position - head_);
    return index < capacity_ ? index : index - capacity_;
  }
  void resize(std::size_t capacity);
  // Points the entry at its own share of the slices and the inline bytes.
  void link(std::size_t index, std::size_t slice_count, std::size_t inline_size);

  std::size_t depth_;
  std::size_t capacity_ = 0;
  std::uint32_t max_slices_;
  std::uint32_t max_inline_;
  std::vector<PostedSend> entries_;
  std::vector<Slice> slices_;            // max_slices_ for each entry
  std::vector<std::byte> inline_bytes_;  // max_inline_ for each entry
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::size_t head_index_ = 0;
};

}  // namespace iwarp::core
