// Interposes free and realloc, so that a block which is still registered stays allocated. Inside
// them an allocator may unmap or trim by ways that we cannot see, but never a block that is in use.
//
// The allocator is whichever comes after us. One that comes before does not get here, and is seen
// when it unmaps.

#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "transport/core/memory/address_space.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"

namespace iwarp::dropin {
namespace {

namespace address_space = core::address_space;
using core::Extent;

// Being noexcept, they are called without a frame of ours, which a sanitizer's reports would show.
constinit Next<void(void*) noexcept> next_free{"free"};
constinit Next<void*(void*, std::size_t) noexcept> next_realloc{"realloc"};
constinit Next<std::size_t(void*)> next_usable_size{"malloc_usable_size"};

constinit std::atomic<bool> is_finding_free{false};
constinit std::atomic<bool> knows_sizes{false};

// dlsym() frees the message of an earlier failure, and so comes back to us.
[[gnu::noinline]] bool find_free() {
  if (is_finding_free.exchange(true)) return false;
  next_free.get();
  return true;
}

const void* library_of(auto* function) {
  dl_find_object library{};
  ::_dl_find_object(reinterpret_cast<void*>(function), &library);
  return library.dlfo_link_map;
}

// The C library cannot be asked about the blocks of an allocator that does not tell their sizes.
[[gnu::constructor]] void find_allocator() {
  find_free();
  next_realloc.get();
  knows_sizes = library_of(next_free.get()) == library_of(next_usable_size.get());
}

// Empty unless it overlaps a region.
Extent if_registered(void* block) {
  if (block == nullptr || !knows_sizes) return {};
  const Extent extent = Extent::of(block, next_usable_size.get()(block));
  return address_space::is_registered(extent) ? extent : Extent{};
}

[[gnu::noinline]] bool is_held(void* block) {
  const Extent extent = if_registered(block);
  if (!extent.is_empty()) address_space::free_later(extent, next_free.get());
  return !extent.is_empty();
}

}  // namespace

IWARP_EXPORT void free(void* block) noexcept {
  if (!next_free.is_found() && !find_free()) [[unlikely]]
    return;
  if (address_space::registered.is_empty() || !is_held(block)) next_free.get()(block);
}

IWARP_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  const Extent old = address_space::registered.is_empty() ? Extent{} : if_registered(block);
  if (old.is_empty()) return next_realloc.get()(block, size);
  if (size != 0 && size <= old.size()) return block;
  void* moved = nullptr;
  if (size != 0) {
    moved = next_realloc.get()(nullptr, size);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, block, old.size());
  }
  address_space::free_later(old, next_free.get());
  return moved;
}

}  // namespace iwarp::dropin
