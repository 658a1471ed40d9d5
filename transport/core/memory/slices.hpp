// Scatter/gather lists, resolved to memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>

#include "transport/core/limits.hpp"
#include "transport/core/memory/stag_table.hpp"

namespace iwarp::core {

using ResolvedList = boost::container::static_vector<Resolved, kMaxSlices>;

// Field by field, as everything that has just been built is copied on the data path: a load that
// spans several stores must wait for them, and so for any cache line that an earlier store awaits.
inline void copy_slices(std::span<const Slice> from, Slice* to) {
  for (const Slice& slice : from) {
    to->address = slice.address;
    to->length = slice.length;
    to->stag = slice.stag;
    ++to;
    std::atomic_signal_fence(std::memory_order_seq_cst);  // or the loop becomes a memmove()
  }
}

// Throws if the list is longer than `max_slices` or than a message may be.
std::uint32_t checked_length(std::span<const Slice> slices, std::size_t max_slices);

// These resolve `size` bytes from `offset` on. False if any of them is denied.
bool resolve_slice(const StagTable& stags, const Accessor& accessor, const Slice& slice,
                   std::size_t offset, std::size_t size, Use use, Resolved& part);
bool resolve_slices(const StagTable& stags, const Accessor& accessor, std::span<const Slice> slices,
                    std::size_t offset, std::size_t size, Use use, ResolvedList& resolved);

// Programs spin on the end of a message instead of polling, so the end is stored last, whole.
void place(MutableBytes memory, Bytes bytes);
// Places `bytes` from `offset` into the list. False, with nothing placed, if any is denied.
bool scatter(const StagTable& stags, const Accessor& accessor, std::span<const Slice> slices,
             std::size_t offset, Bytes bytes);

}  // namespace iwarp::core
