#include "transport/core/queues/send_queue.hpp"

#include <algorithm>

#include "transport/core/queues/receive_queue.hpp"

namespace iwarp::core {

SendQueue::SendQueue(const QueueSizes& sizes)
    : depth_{sizes.sends}, max_slices_{sizes.send_slices}, max_inline_{sizes.inline_bytes} {
  check_queue_size(sizes.sends, max_slices_);
  if (max_inline_ > kMaxInlineBytes) {
    throw_error(EINVAL, "at most " + std::to_string(kMaxInlineBytes) + " bytes can be inlined");
  }
  resize(depth_);
}

void SendQueue::resize(std::size_t capacity) {
  const auto move_head_to_front = [&](auto& all, std::size_t each) {
    std::ranges::rotate(all, all.begin() + static_cast<std::ptrdiff_t>(head_index_ * each));
    all.resize(capacity * each);
  };
  move_head_to_front(entries_, 1);
  move_head_to_front(slices_, max_slices_);
  move_head_to_front(inline_bytes_, max_inline_);
  head_index_ = 0;
  capacity_ = capacity;
  for (std::size_t index = 0; index < tail_ - head_; ++index) {
    link(index, entries_[index].request.local.size(), entries_[index].inlined.size());
  }
}

void SendQueue::link(std::size_t index, std::size_t slice_count, std::size_t inline_size) {
  entries_[index].request.local = {slices_.data() + index * max_slices_, slice_count};
  entries_[index].inlined = {inline_bytes_.data() + index * max_inline_, inline_size};
}

// Adapters ignore the inline flag where there is no payload to send.
bool SendQueue::is_inlined(const SendRequest& request) {
  return request.inlined && !awaits_response(request.operation);
}

std::uint32_t SendQueue::check(const SendRequest& request) const {
  const bool inlined = is_inlined(request);
  const std::uint32_t length = checked_length(request.local, inlined ? kMaxSlices : max_slices_);
  if (inlined && length > max_inline_) {
    throw_error(EINVAL, "the request inlines " + std::to_string(length) +
                            " bytes, and its queue was made for " + std::to_string(max_inline_));
  }
  return length;
}

void SendQueue::push(const SendRequest& request, std::uint32_t length) {
  if (tail_ - head_ == capacity_) [[unlikely]] {
    resize(2 * capacity_);
  }
  const bool inlined = is_inlined(request);
  const std::size_t index = index_of(tail_++);
  PostedSend& entry = entries_[index];
  entry = {.request = request, .length = length};
  entry.request.inlined = inlined;
  if (request.operation == Operation::atomic_write) [[unlikely]] {
    entry.is_atomic_write = true;
    entry.request.operation = Operation::write;
  }
  if (inlined) {
    link(index, 0, length);
    std::byte* copy = entry.inlined.data();
    for (const Slice& slice : request.local) {
      copy = std::copy_n(reinterpret_cast<const std::byte*>(slice.address), slice.length, copy);
    }
  } else {
    link(index, request.local.size(), 0);
    std::ranges::copy(request.local, slices_.data() + index * max_slices_);
  }
}

}  // namespace iwarp::core
