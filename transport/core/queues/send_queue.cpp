#include "transport/core/queues/send_queue.hpp"

#include <algorithm>

#include "transport/core/queues/receive_queue.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_inline_length(std::size_t length,
                                                                 std::size_t most) {
  throw_error(EINVAL, "the request inlines " + std::to_string(length) +
                          " bytes, and its queue was made for " + std::to_string(most));
}

}  // namespace

SendQueue::SendQueue(const QueueSizes& sizes)
    : depth_{sizes.sends}, max_slices_{sizes.send_slices}, max_inline_{sizes.inline_bytes} {
  check_queue_size(sizes.sends, max_slices_);
  if (max_inline_ > kMaxInlineBytes) {
    throw_error(EINVAL, "at most " + std::to_string(kMaxInlineBytes) + " bytes can be inlined");
  }
}

[[gnu::noinline]] void SendQueue::resize(std::size_t capacity) {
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
  if (inlined && length > max_inline_) refuse_inline_length(length, max_inline_);
  return length;
}

void SendQueue::push(const SendRequest& request, std::uint32_t length) {
  if (tail_ - head_ == capacity_) [[unlikely]] {
    resize(std::max({depth_, 2 * capacity_, std::size_t{1}}));
  }
  const bool inlined = is_inlined(request);
  const std::size_t index = index_of(tail_++);
  PostedSend& entry = entries_[index];
  // See copy_slices().
  SendRequest& copy = entry.request;
  copy.id = request.id;
  copy.operation = request.operation;
  copy.remote.address = request.remote.address;
  copy.remote.stag = request.remote.stag;
  copy.immediate = request.immediate;
  copy.operand = request.operand;
  copy.compare = request.compare;
  copy.signaled = request.signaled;
  copy.inlined = inlined;
  entry.length = length;
  entry.status = Status::success;
  entry.has_given_up_place = entry.is_atomic_write = false;
  copy.solicited = request.solicited;
  entry.sequence = entry.response_sequence = 0;
  entry.stream_end = 0;
  copy.fenced = request.fenced;
  if (request.operation == Operation::atomic_write) [[unlikely]] {
    entry.is_atomic_write = true;
    entry.request.operation = Operation::write;
  }
  if (inlined) {
    link(index, 0, length);
    std::byte* out = entry.inlined.data();
    for (const Slice& slice : request.local) {
      out = std::copy_n(reinterpret_cast<const std::byte*>(slice.address), slice.length, out);
    }
  } else {
    link(index, request.local.size(), 0);
    copy_slices(request.local, slices_.data() + index * max_slices_);
  }
}

}  // namespace iwarp::core
