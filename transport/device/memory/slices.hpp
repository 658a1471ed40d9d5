// Scatter/gather lists, resolved to memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>

#include "transport/device/limits.hpp"
#include "transport/device/memory/stag_table.hpp"

namespace iwarp::device {

using SliceList = boost::container::static_vector<Slice, kMaxSlices>;
using ResolvedList = boost::container::static_vector<Resolved, kMaxSlices>;

// Throws if the list is longer than `max_slices` or than a message may be.
std::uint32_t checked_length(std::span<const Slice> slices, std::size_t max_slices);

// Resolves `size` bytes from `offset` into the list. False if any of them is denied.
bool resolve_slices(const StagTable& stags, const Requester& requester,
                    std::span<const Slice> slices, std::size_t offset, std::size_t size, Use use,
                    ResolvedList& resolved);

}  // namespace iwarp::device
