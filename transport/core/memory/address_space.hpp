// Stands in for pinning. An adapter goes on using a region's pages whatever the program does to
// their addresses, so whoever sees the program's calls passes them through here:
//
//   unmapped or mapped over  the pages are moved to another address first, until deregistration
//   moved                    the region follows them
//   protected                they are reached through the kernel
//   freed                    the block is not freed until deregistration
//
// Pages that cannot be kept are lost, and an access to them is denied. All this is for the whole
// process, as its address space is. The caller may be an allocator, so these do not allocate.
#pragma once

#include <functional>
#include <memory>

#include "transport/core/memory/backing.hpp"

namespace iwarp::core::address_space {

struct Unwatch {
  void operator()(Backing* backing) const;
};
// May be reset only while the entry is revoked.
using Watched = std::unique_ptr<Backing, Unwatch>;

// Null for no memory.
std::unique_ptr<Backing> backing_of(StagEntry& entry, MutableBytes memory, bool writable);
// Puts it in the place of what `watched` had. The entry must be revoked.
void watch(Watched& watched, std::unique_ptr<Backing> backing);

extern ExtentFilter registered;

// Takes no lock. The functions below are needed only where it is true.
bool may_be_registered(Extent extent);

// Makes the program's call, and says whether that succeeded. Build it with std::ref.
using Call = std::function<bool()>;

// Each leaves errno as the call did.
void unmap(Extent pages, const Call& call);
void protect(Extent pages, int protection, const Call& call);
// `fixed` is what the call will map over, and it sets `result` to where the pages are afterwards.
void remap(Extent pages, Extent fixed, const Extent& result, const Call& call);
// For a call that unmaps an unknown part of `pages`.
void unmap_some(Extent pages, const Call& call);
// The kernel has found these free, so they were unmapped by a way that nobody saw.
void found_unmapped(Extent pages);

using Free = void (*)(void*);

// Exact, for a block of the heap.
bool is_registered(Extent block);
// Calls `free` once no region overlaps the block, or when too much is being held.
void free_later(Extent block, Free free);

}  // namespace iwarp::core::address_space
