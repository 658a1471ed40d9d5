#include "transport/device/memory/slices.hpp"

#include "transport/system/descriptor.hpp"

namespace iwarp::device {

std::uint32_t checked_length(std::span<const Slice> slices, std::size_t max_slices) {
  if (slices.size() > max_slices) {
    throw_error(EINVAL, "the request has " + std::to_string(slices.size()) +
                            " slices, and its queue was made for " + std::to_string(max_slices));
  }
  std::uint64_t length = 0;
  for (const Slice& slice : slices) length += slice.length;
  if (length > kMaxMessageSize) throw_error(EINVAL, "the request is longer than 2 GiB");
  return static_cast<std::uint32_t>(length);
}

bool resolve_slices(const StagTable& stags, const Requester& requester,
                    std::span<const Slice> slices, std::size_t offset, std::size_t size, Use use,
                    ResolvedList& resolved) {
  for (const Slice& slice : slices) {
    if (size == 0) break;
    if (offset >= slice.length) {
      offset -= slice.length;
      continue;
    }
    // The whole slice is checked, so that a bad one fails whatever the size of the message.
    Resolved part = stags.resolve(requester, slice.stag, slice.address, slice.length, use);
    if (!part.pin) return false;
    part.memory = part.memory.subspan(offset, std::min(size, slice.length - offset));
    size -= part.memory.size();
    offset = 0;
    resolved.push_back(std::move(part));
  }
  return size == 0;
}

}  // namespace iwarp::device
