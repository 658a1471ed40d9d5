#include "transport/core/memory/slices.hpp"

#include "transport/system/descriptor.hpp"

#include "transport/system/tsan.hpp"

namespace iwarp::core {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_slice_count(std::size_t count,
                                                               std::size_t most) {
  throw_error(EINVAL, "the request has " + std::to_string(count) +
                          " slices, and its queue was made for " + std::to_string(most));
}

[[gnu::noinline]] bool scatter_over_list(const StagTable& stags, const Accessor& accessor,
                                         std::span<const Slice> slices, std::size_t offset,
                                         Bytes bytes) {
  ResolvedList parts;
  if (!resolve_slices(stags, accessor, slices, offset, bytes.size(), Use::local_write, parts))
    return false;
  for (const Resolved& part : parts) {
    place(part.memory, bytes.first(part.memory.size()));
    bytes = bytes.subspan(part.memory.size());
  }
  return true;
}

}  // namespace

std::uint32_t checked_length(std::span<const Slice> slices, std::size_t max_slices) {
  if (slices.size() > max_slices) refuse_slice_count(slices.size(), max_slices);
  std::uint64_t length = 0;
  for (const Slice& slice : slices) length += slice.length;
  if (length > kMaxMessageSize) throw_error(EINVAL, "the request is longer than 2 GiB");
  return static_cast<std::uint32_t>(length);
}

// The whole slice is checked, so that a bad one fails whatever the size of the message.
bool resolve_slice(const StagTable& stags, const Accessor& accessor, const Slice& slice,
                   std::size_t offset, std::size_t size, Use use, Resolved& part) {
  stags.admit(accessor, slice.stag, slice.address, slice.length, use, part);
  if (!part.pin) return false;
  part.memory = part.memory.subspan(offset, size);
  StagTable::locate(part, use);
  return part.pin != nullptr;
}

bool resolve_slices(const StagTable& stags, const Accessor& accessor, std::span<const Slice> slices,
                    std::size_t offset, std::size_t size, Use use, ResolvedList& resolved) {
  for (const Slice& slice : slices) {
    if (size == 0) break;
    if (offset >= slice.length) {
      offset -= slice.length;
      continue;
    }
    const std::size_t share = std::min(size, slice.length - offset);
    if (!resolve_slice(stags, accessor, slice, offset, share, use, resolved.emplace_back())) {
      resolved.pop_back();
      return false;
    }
    size -= share;
    offset = 0;
  }
  return size == 0;
}

void place(MutableBytes memory, Bytes bytes) {
  constexpr std::size_t kTail = sizeof(std::uint64_t);
  if (bytes.empty()) return;
  if (bytes.size() < kTail) return dma_copy(memory.data(), bytes.data(), bytes.size());
  const std::size_t body = bytes.size() - kTail;
  dma_copy(memory.data(), bytes.data(), body);
  std::atomic_thread_fence(std::memory_order_release);
  dma_copy(memory.data() + body, bytes.data() + body, kTail);
}

bool scatter(const StagTable& stags, const Accessor& accessor, std::span<const Slice> slices,
             std::size_t offset, Bytes bytes) {
  if (bytes.empty() || slices.empty() || offset + bytes.size() > slices.front().length)
    return scatter_over_list(stags, accessor, slices, offset, bytes);
  Resolved part;
  if (!resolve_slice(stags, accessor, slices.front(), offset, bytes.size(), Use::local_write, part))
    return false;
  place(part.memory, bytes);
  return true;
}

}  // namespace iwarp::core
