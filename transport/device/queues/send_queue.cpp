#include "transport/device/queues/send_queue.hpp"

#include <algorithm>

#include "transport/device/queues/receive_queue.hpp"

namespace iwarp::device {

SendQueue::SendQueue(const QueueSizes& sizes)
    : depth_{sizes.sends}, max_slices_{sizes.send_slices}, max_inline_{sizes.inline_bytes} {
  check_queue_size(sizes.sends, max_slices_);
  if (max_inline_ > kMaxInlineBytes) {
    throw_error(EINVAL, "at most " + std::to_string(kMaxInlineBytes) + " bytes can be inlined");
  }
  entries_.resize(sizes.sends);
  slices_.resize(entries_.size() * max_slices_);
  inline_bytes_.resize(entries_.size() * max_inline_);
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
  if (is_atomic(request.operation) && length != sizeof(std::uint64_t)) {
    throw_error(EINVAL, "an atomic needs exactly 8 local bytes");
  }
  return length;
}

PostedSend& SendQueue::push(const SendRequest& request) {
  const std::uint32_t length = check(request);
  const bool inlined = is_inlined(request);
  if (room() == 0) throw_error(ENOMEM, "the send queue is full");

  const std::size_t index = index_of(tail_++);
  PostedSend& entry = entries_[index];
  entry = {.request = request, .length = length};
  entry.request.inlined = inlined;
  if (inlined) {
    std::byte* copy = inline_bytes_.data() + index * max_inline_;
    entry.inlined = {copy, length};
    entry.request.local = {};
    for (const Slice& slice : request.local) {
      copy = std::copy_n(reinterpret_cast<const std::byte*>(slice.address), slice.length, copy);
    }
  } else {
    Slice* copy = slices_.data() + index * max_slices_;
    std::ranges::copy(request.local, copy);
    entry.request.local = {copy, request.local.size()};
  }
  return entry;
}

}  // namespace iwarp::device
